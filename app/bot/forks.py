"""A fork's author can push between a maintainer's comment and the bot's reading of it. Then nothing runs."""

from collections.abc import Iterable, Sequence

from app.bot.context import Bot
from app.bot.grammar.parser import parse_arguments
from app.bot.grammar.vocabulary import FLAGS, is_flag
from app.bot.grammar.words import key_of, split_words
from app.bot.refusals import MistakeError
from app.github.events import PushEvent
from app.github.objects import Pull
from app.store.tables import SeenHead
from templates.replies import say
from workers.model.spec import ArmSpec, Commit


def remember_push(bot: Bot, event: PushEvent) -> None:
    repo, number = event.thread.repo, event.thread.number
    with bot.database.write() as session:
        seen = session.get(SeenHead, (repo, number))
        if seen is None or seen.pushed_at <= event.pushed_at:
            session.merge(SeenHead(repo=repo, number=number, sha=event.head_sha, pushed_at=event.pushed_at))


def refuse_moved_forks(
    bot: Bot,
    repo: str,
    pulls: Sequence[Pull],
    arms: Iterable[ArmSpec],
    line: str,
    written_at: float,
    thread_repo: str,
) -> None:
    moved = [pull for pull in pulls if pull.is_from_fork_of(repo) and _moved(bot, repo, pull, written_at)]
    if moved:
        commits = [_fixed_name(bot, repo, pulls, arm.commit) for arm in arms if arm.commit]
        pinned = " ".join([*_without_commits(line), "-commits", ",".join(commits)])
        # Commits name no repository, so the line works only where that one is the default.
        elsewhere = "" if bot.settings.measured_by_default(thread_repo) == repo else repo
        raise MistakeError(say("mistakes.fork_moved", pulls=moved, pinned=pinned, elsewhere=elsewhere))


def _moved(bot: Bot, repo: str, pull: Pull, written_at: float) -> bool:
    """The forge's times are whole seconds, so a push in the comment's own second counts as after it."""
    # A forge may note the time of a push a moment after it shows the new head, and before its webhook.
    with bot.database.write() as session:
        seen = session.get(SeenHead, (repo, pull.number))
        if seen and seen.sha != pull.head_sha:
            seen.sha, seen.pushed_at = pull.head_sha, max(seen.pushed_at, written_at)
        if seen and seen.pushed_at >= written_at:
            return True
    return pull.settled_at is None or pull.settled_at.timestamp() >= written_at


def _fixed_name(bot: Bot, repo: str, pulls: Sequence[Pull], commit: Commit) -> str:
    sha = commit.sha
    if head := commit.merge_base_with:
        stated = next(pull.merge_base for pull in pulls if pull.head_sha == head)
        sha = stated or bot.forge.compare(repo, sha, head).merge_base or sha
    return f"{sha}~{commit.back}" if commit.back else sha


def _without_commits(line: str) -> list[str]:
    """The line's words, less those that name PRs or commits."""
    kept, naming = [], False
    for word in split_words(line):
        alone = parse_arguments([word])
        names = bool(alone.pulls or alone.commits)
        if is_flag(word):
            option = FLAGS.get(key_of(word))
            naming = names or (option is not None and option.field in ("pulls", "commits"))
        if not (naming or names):
            kept.append(word)
    return kept
