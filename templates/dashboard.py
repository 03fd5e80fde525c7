"""The dashboard's pages, which are in templates/pages/dashboard/. They have no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment

from templates import html, markdown


@dataclass(frozen=True)
class Origin:
    link: str
    thread: str
    url: str
    requester: str
    line: str
    target: str


@dataclass(frozen=True)
class Entry:
    id: int
    state: str
    place: int
    wait_seconds: float | None
    # None for a job that is not listed, of which the rest is then left out too.
    origin: Origin | None = None
    runner: str = ""
    step: str = ""
    # Markdown.
    headline: str = ""
    age: float = 0


@dataclass(frozen=True)
class RunnerView:
    name: str
    cpu: str
    labels: Sequence[str]
    health: str
    job: int | None
    silent_seconds: float


def render(page: str, **values: object) -> str:
    return _environment().get_template(f"pages/dashboard/{page}.html.j2").render(**values)


def _duration(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(0, seconds):.0f} s"


@cache
def _environment() -> Environment:
    jinja = html.environment()
    jinja.filters.update(duration=_duration, printable=markdown.printable)
    return jinja
