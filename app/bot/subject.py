"""Which repository and PRs a command is about, and whether its sender may measure them."""

import re
from dataclasses import dataclass

from app.bot.context import Bot
from app.bot.grammar.command import Command, PullRef
from app.bot.refusals import MistakeError, NotAllowedError
from app.github.events import Thread
from app.settings import ServerSettings
from templates.replies import say

_PULL_IN_TITLE = re.compile(r"(?:(?<![\w.-])([\w.-]+/[\w.-]+))?(?:#|/pull/)(\d{1,9})\b")


@dataclass(frozen=True)
class Subject:
    repo: str
    pulls: tuple[int, ...] = ()
    # The number came from a tracker issue's title, so it may be an issue's and not a PR's.
    guessed: bool = False


def find_subject(settings: ServerSettings, thread: Thread, command: Command) -> Subject:
    home = settings.measured_by_default(thread.repo).lower()
    if command.pulls or command.commits:
        named = [*command.pulls, *(commit for commit in command.commits if isinstance(commit, PullRef))]
        repos = sorted({(pull.repo or home).lower() for pull in named}) or [home]
        if len(repos) > 1:
            raise MistakeError(say("mistakes.several_repos", repos=repos))
        if not settings.serves(repos[0]):
            raise MistakeError(say("mistakes.not_served", repo=repos[0]))
        return Subject(repos[0], tuple(dict.fromkeys(pull.number for pull in command.pulls)))
    if thread.is_pull:
        return Subject(thread.repo, (thread.number,))
    if home != thread.repo and not command.runtimes and (found := _PULL_IN_TITLE.search(thread.title)):
        repo = (found[1] or home).lower()
        if settings.serves(repo):
            return Subject(repo, (int(found[2]),), guessed=True)
    return Subject(home)


def is_permitted(bot: Bot, repo: str, login: str) -> bool:
    allowed = {user.lower().removeprefix("@") for user in bot.settings.allowed_users}
    return login.lower() in allowed or bot.forge.may_write(repo, login)


def require_permission(bot: Bot, repo: str, login: str) -> None:
    if not is_permitted(bot, repo, login):
        raise NotAllowedError(say("mistakes.not_allowed"))
