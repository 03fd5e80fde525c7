"""From a command to the job that it asks for. Every mistake that can be seen from here is raised here."""

from dataclasses import dataclass

from app.bot.arms import expand_arms
from app.bot.context import Bot
from app.bot.forks import refuse_moved_forks
from app.bot.grammar.command import Command
from app.bot.grammar.targets import matches, nearest
from app.bot.pinning import Pinner
from app.bot.pools import known_pools, targets_on_offer
from app.bot.refusals import MistakeError
from app.bot.subject import Subject
from app.github.events import Thread
from app.github.objects import Pull
from templates.replies import say
from workers.model.config import CONFIG_FILE, CSharpSnippets, RepoConfig, parse_config
from workers.model.errors import JobError
from workers.model.explain import needs_no_benchmark
from workers.model.spec import JobSpec


@dataclass(frozen=True)
class Plan:
    spec: JobSpec
    targets: tuple[str, ...]
    private: bool
    listed: bool
    unmerged_pulls: tuple[Pull, ...]
    remarks: tuple[str, ...]


def plan_jobs(bot: Bot, thread: Thread, command: Command, subject: Subject, written_at: float) -> Plan:
    targets = command.targets or (bot.settings.default_target.lstrip("-").lower(),)
    _check_targets(bot, targets, command.line)
    repository = bot.forge.repository(subject.repo)
    asked_in = repository if thread.repo == subject.repo else bot.forge.repository(thread.repo)
    if (repository.private and not thread.private) or (asked_in.public and not repository.public):
        raise MistakeError(say("mistakes.private_in_public"))
    pinner = Pinner(bot.forge, repository)
    pulls = () if subject.guessed and not pinner.find_pull(subject.pulls[0]) else subject.pulls
    arms = pinner.arms(command.commits, pulls)
    content = bot.forge.file(subject.repo, CONFIG_FILE, pinner.config_commit()) or b""
    config_text = content.decode("utf-8-sig", errors="replace")
    try:
        config = parse_config(config_text)
        if command.options.suite or not (command.snippet or needs_no_benchmark(command.options, config)):
            config.choose_suite(command.options.suite)
        if not pulls and not command.commits and _needs_no_checkout(command, config):
            arms = []
        spec = JobSpec(
            repo=subject.repo,
            clone_url=repository.clone_url,
            arms=expand_arms(arms, command),
            snippet=command.snippet,
            options=command.options,
            config=config_text,
        )
    except JobError as error:
        raise MistakeError(say("mistakes.plain", message=error.message)) from error
    unmerged = tuple(pull for pull in pinner.pulls.values() if not pull.merged)
    refuse_moved_forks(bot, subject.repo, unmerged, arms, command.line, written_at, thread.repo)
    listed = repository.public and asked_in.public
    return Plan(spec, targets, repository.private, listed, unmerged, tuple(pinner.remarks))


def _needs_no_checkout(command: Command, config: RepoConfig) -> bool:
    if command.snippet is None:
        return needs_no_benchmark(command.options, config) and not command.options.asm
    if command.snippet.language != "csharp":
        return False
    csharp = config.snippets.csharp
    # Installed runtimes take the place of the one that the repository would build.
    return csharp == CSharpSnippets() or bool(csharp.host and command.runtimes)


def _check_targets(bot: Bot, targets: tuple[str, ...], line: str) -> None:
    with bot.database.read() as session:
        offers, greeted = targets_on_offer(session, bot.settings), bool(known_pools(session))
    # Until a first runner says hello, no target can be called unknown.
    unknown = [
        target for target in targets if greeted and not any(matches(target, offer) for offer in offers)
    ]
    if unknown:
        guesses = {target: nearest(target, offers) for target in unknown}
        words = [
            f"-{guess}" if word.startswith("-") and (guess := guesses.get(word.lstrip("-").lower())) else word
            for word in line.split(" ")
        ]
        corrected = " ".join(words) if all(guesses.values()) and " ".join(words) != line else None
        raise MistakeError(
            say("mistakes.unknown_targets", guesses=guesses, offers=offers, corrected=corrected)
        )
