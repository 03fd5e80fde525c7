"""The report in a terminal."""

from rich import box
from rich.console import Console
from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text

from templates.markdown import BREAK, one_line
from templates.prose import Prose
from templates.view.model import Section, View
from templates.view.tables import Line
from workers.model.results import Results

MAX_LINES = 100
_STYLES = {0: "bold red", 1: "red", 2: "green", 3: "yellow"}


def print_report(results: Results, console: Console) -> None:
    prose = Prose(View(results))

    def say(source: str) -> None:
        if source:
            console.print(Markdown(source.replace(BREAK, ""), hyperlinks=False))

    say(prose.headline() + "\n\n" + prose.render("before_tables"))
    for section in prose.view.sections:
        lines = (section.open + section.folded)[:MAX_LINES]
        if caption := prose.render("caption", section=section):
            console.print()
            say(caption)
        _print_table(section, lines, console)
        if omitted := len(section.table.lines) - len(lines):
            say(prose.render("omitted", omitted=omitted))
    say(prose.render("after_tables"))


def _print_table(section: Section, lines: list[Line], console: Console) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in section.columns:
        title = Text(one_line(column.title))
        table.add_column(title, justify="right" if column.numeric else "left", overflow="fold")
    for line in lines:
        cells = [Text(one_line(column.text(line))) for column in section.columns]
        table.add_row(*cells, style=_STYLES.get(line.urgency))
    if not console.is_terminal:
        # A file or a pipe has no edge, and whole lines can be searched.
        table.width = console.measure(table, options=console.options.update_width(10_000)).maximum
    console.print(table, crop=False)
