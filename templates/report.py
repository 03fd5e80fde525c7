"""One target's report: its headline, its Markdown within a size limit, and its files."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import get_args

from markupsafe import Markup

from templates.costmodel import write_costmodel_page
from templates.explain import write_explain_pages
from templates.markdown import text
from templates.page import render_page
from templates.prose import FULL_ROOM, PAGE_FILE, Link, Prose
from templates.view.model import Section, View
from templates.view.tables import Line
from workers.model.costmodel import ConfigurationName, data_file
from workers.model.explain import ASM_FILE, PROFILE_FILE
from workers.model.results import Results

MARKDOWN_FILE = "report.md"
# The files of a job that `write_reports` draws further pages from.
PAGE_DATA = (ASM_FILE, PROFILE_FILE, *map(data_file, get_args(ConfigurationName)))
CELL_LIMIT = 200
# The prose gives up its details before the tables fall below this many lines.
_FEWEST_LINES = 5
_SHORTEST_LINE = len("| a |\n")
# Most cells, which need no escaping.
_is_number = re.compile(r"[\d,. ±–]{1,50}[nµm]?s?").fullmatch


def render_headline(results: Results) -> str:
    return Prose(View(results)).headline()


def render_report(results: Results, *, link: Link | None, limit: int) -> str:
    """All but the headline, in at most `limit` characters. `link` maps a path in the zip to its URL."""
    return _Report(Prose(View(results), link)).fit(limit)


def write_reports(results: Results, out: Path) -> None:
    prose = Prose(View(results))
    out.mkdir(parents=True, exist_ok=True)
    whole = _Report(prose).render(sys.maxsize, FULL_ROOM)
    (out / MARKDOWN_FILE).write_text(f"{prose.headline()}\n\n{whole}\n", encoding="utf-8")
    (out / PAGE_FILE).write_text(render_page(prose), encoding="utf-8")
    write_explain_pages(results, out)
    write_costmodel_page(results, out)


@dataclass(frozen=True)
class _Shown:
    """As much of a section as there is room for, as finished table lines."""

    section: Section
    open: list[Markup]
    folded: list[Markup]


class _Report:
    def __init__(self, prose: Prose) -> None:
        self.prose = prose
        self.sections = prose.view.sections
        self.total = sum(len(section.table.lines) for section in self.sections)
        self.escape: Callable[[str], str] = lru_cache(4096)(lambda cell: text(cell, CELL_LIMIT))
        self.rendered: dict[int, Markup] = {}

    def fit(self, limit: int) -> str:
        counts = range(min(self.total, max(0, limit) // _SHORTEST_LINE) + 1)
        for room, fewest in ((FULL_ROOM, _FEWEST_LINES), (3, _FEWEST_LINES), (1, 1), (0, 0)):
            if len(whole := self.render(counts[-1], room)) <= limit:
                return whole
            most = bisect_right(counts, limit, key=lambda count: len(self.render(count, room))) - 1
            if most >= fewest:
                return self.render(most, room)
        pointer = self.prose.render("too_long")
        return pointer if len(pointer) <= limit else ""

    def render(self, count: int, room: int) -> str:
        """With `count` table lines: first every section's open lines, then the folded ones."""
        left = count
        parts = []
        for kind in ("open", "folded"):
            for section in self.sections:
                lines = getattr(section, kind)[:left]
                left -= len(lines)
                parts.append([self._line(section, line) for line in lines])
        shown = list(map(_Shown, self.sections, parts, parts[len(self.sections) :]))
        return self.prose.render("report", room, tables=shown, omitted=max(0, self.total - count))

    def _line(self, section: Section, line: Line) -> Markup:
        if id(line) not in self.rendered:
            cells = " | ".join(
                [cell if _is_number(cell) else self.escape(cell) for cell in section.cells(line)]
            )
            self.rendered[id(line)] = Markup(f"| {cells} |")
        return self.rendered[id(line)]
