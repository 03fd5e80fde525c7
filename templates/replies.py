"""The bot's replies. The wording is in templates/replies/, a macro for each situation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from jinja2 import Environment

from templates import markdown
from templates.view import numbers
from workers.model.spec import ArmSpec

# GitHub takes 65,536 characters. The rest is room for the marker and the note on local links.
REPLY_LIMIT = 65_000
# What the reports of one run's targets share. The rest is for headlines, links and earlier results.
REPORTS_LIMIT = 48_000


@dataclass(frozen=True)
class JobView:
    target: str
    state: str
    offline: bool = False
    ahead: int = 0
    attempts: int = 0
    step: str = ""
    # Both are Markdown.
    headline: str = ""
    report: str = ""
    zip_url: str | None = None
    log_url: str | None = None
    page_url: str | None = None


@dataclass(frozen=True)
class RunView:
    line: str
    # Markdown: the whole answer when there are no jobs, and otherwise remarks.
    text: str = ""
    arms: Sequence[ArmSpec] = ()
    jobs: Sequence[JobView] = ()
    cancelled: str | None = None
    # The number and the measured SHA of each PR that has a newer head.
    moved: Sequence[tuple[int, str]] = ()


@dataclass(frozen=True)
class PoolLoad:
    labels: Sequence[str]
    online: bool
    running: int
    queued: int


@dataclass(frozen=True)
class QueuedJob:
    number: int
    url: str
    requester: str
    target: str
    state: str


def say(phrase: str, /, **values: object) -> str:
    """The Markdown of `file.macro`, such as "mistakes.no_pull"."""
    file, _, macro = phrase.partition(".")
    module = _environment().get_template(f"replies/{file}.md.j2").module
    return str(getattr(module, macro)(**values)).strip()


def compile_templates() -> None:
    """Each is otherwise compiled when it is first used."""
    jinja = _environment()
    for name in jinja.list_templates(filter_func=lambda name: name.startswith("replies/")):
        jinja.get_template(name)


def render_reply(name: str, latest: RunView, earlier: Sequence[RunView], earlier_count: int) -> str:
    """`earlier` is newest first. As room runs out, those runs lose their tables and then their place."""
    body = say("run.latest", run=latest, name=name)
    if len(body) > REPLY_LIMIT:
        body = markdown.shorten(say("run.latest", run=_without_reports(latest), name=name), REPLY_LIMIT)
    parts = [body]
    room = REPLY_LIMIT - len(body)
    for run in earlier:
        forms = (say("run.earlier", run=form) for form in (run, _without_reports(run)))
        if (folded := next((form for form in forms if len(form) + 2 <= room), None)) is None:
            break
        parts.append(folded)
        room -= len(folded) + 2
    if left_out := earlier_count - len(parts) + 1:
        parts.append(say("run.left_out", count=left_out))
    return "\n\n".join(parts)


def _without_reports(run: RunView) -> RunView:
    return replace(run, jobs=[replace(job, report="") for job in run.jobs])


@cache
def _environment() -> Environment:
    jinja = markdown.environment()
    jinja.filters["ratio"] = numbers.ratio
    jinja.tests["login"] = re.compile(r"[A-Za-z0-9][\w.-]*").fullmatch
    return jinja
