"""The sentences of a report, as Markdown. The reply, the page and the terminal all show these."""

import logging
import re
from collections.abc import Callable
from functools import cache, cached_property

from jinja2 import Environment
from markupsafe import Markup

from templates import markdown
from templates.view import columns, numbers
from templates.view.model import View
from workers.model.results import LOG_FILE, Note

PAGE_FILE = "report.html"
# How many items each list in a report may have; `room` in the templates.
FULL_ROOM = 20
_NOTE_KIND = re.compile(r"([a-z][a-z0-9_]*)\.([a-z][a-z0-9_]*)")

Link = Callable[[str], str]
log = logging.getLogger(__name__)


@cache
def _environment() -> Environment:
    jinja = markdown.environment()
    jinja.keep_trailing_newline = True
    jinja.filters.update(
        ratio=numbers.ratio,
        percent=numbers.percent,
        measurement=numbers.measurement,
        describe=columns.describe,
        counted=lambda number, noun: f"{number:,} {noun}{'' if number == 1 else 's'}",
        thousands="{:,}".format,
    )
    # A name that --filter can be given without quoting.
    jinja.tests["plain_name"] = re.compile(r"\w[\w./:]{0,80}").fullmatch
    jinja.globals.update(LOG_FILE=LOG_FILE, PAGE_FILE=PAGE_FILE, PROBLEM_LIMIT=columns.PROBLEM_LIMIT)
    return jinja


class Prose:
    def __init__(self, view: View, link: Link | None = None) -> None:
        self.view = view
        self.url: Link = link or str

    def headline(self) -> str:
        return " ".join(self.render("headline").split())

    def render(self, name: str, room: int = FULL_ROOM, **values: object) -> str:
        template = _environment().get_template(f"reports/{name}.md.j2")
        context = {"view": self.view, "results": self.view.results, "url": self.url, "prose": self}
        return template.render(context, room=room, **values).strip()

    @cached_property
    def notes(self) -> list[Markup]:
        return list(dict.fromkeys(filter(None, map(self._note, self.view.results.notes))))

    def _note(self, note: Note) -> Markup:
        try:
            if kind := _NOTE_KIND.fullmatch(note.kind):
                module = _environment().get_template(f"notes/{kind[1]}.j2").make_module({"url": self.url})
                return Markup(getattr(module, kind[2])(**note.args).strip())
        # A runner of another release may send any kind with any arguments.
        except Exception as error:
            log.warning("Cannot word the note %r: %r", note.kind, error)
        return Markup(self.render("unknown_note", note=note))
