"""The report in a terminal."""

from collections.abc import Iterator
from itertools import takewhile

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text

from templates.markdown import BREAK, one_line
from templates.prose import Prose
from templates.view.columns import Column
from templates.view.model import View
from templates.view.tables import Line
from workers.model.results import Results

MAX_LINES = 100
# A file or a pipe has no edge, and whole lines can be searched.
_UNWRAPPED = 5000
# By Line.urgency.
_STYLES = {0: "bold red", 1: "red", 2: "green", 3: "yellow"}


def print_report(results: Results, console: Console) -> None:
    width = console.width if console.is_terminal else _UNWRAPPED

    def encodable(text: str) -> str:
        return text.encode(console.encoding, "replace").decode(console.encoding)

    for part in _parts(Prose(View(results)), width):
        if not part:
            continue
        renderable = Markdown(part.replace(BREAK, ""), hyperlinks=False) if isinstance(part, str) else part
        lines = [
            Text.assemble(*((encodable(segment.text), segment.style or "") for segment in line))
            for line in console.render_lines(renderable, console.options.update_width(width), pad=False)
        ]
        for line in lines:
            line.rstrip()
        while lines and not lines[0]:
            del lines[0]
        console.print(Text("\n").join(lines), end="\n\n", soft_wrap=True)


def _parts(prose: Prose, width: int) -> Iterator[RenderableType]:
    yield prose.headline()
    yield prose.render("before_tables")
    for section in prose.view.sections:
        lines = (section.open + section.folded)[:MAX_LINES]
        yield prose.render("caption", section=section)
        yield from (_table(columns, lines) for columns in _fitting(section.columns, lines, width))
        if omitted := len(section.table.lines) - len(lines):
            yield prose.render("omitted", omitted=omitted)
    yield prose.render("after_tables")


def _fitting(columns: list[Column], lines: list[Line], width: int) -> Iterator[list[Column]]:
    """Columns that do not fit go to a further table, which names its rows again."""

    def needs(column: Column) -> int:
        return 2 + max(cell_len(text) for text in (column.title, *map(column.text, lines)))

    names = list(takewhile(lambda column: not column.numeric, columns))
    # Long names wrap.
    room = width + 2 - min(sum(map(needs, names)), width // 2)
    rest = columns[len(names) :]
    if sum(map(needs, rest)) > room:
        rest.sort(key=lambda column: column.kind == "99% interval")
    group: list[Column] = []
    for column in rest:
        if group and sum(map(needs, [*group, column])) > room:
            yield names + group
            group = []
        group.append(column)
    yield names + group


def _table(columns: list[Column], lines: list[Line]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in columns:
        title = Text(one_line(column.title))
        table.add_column(
            title, justify="right" if column.numeric else "left", overflow="fold", no_wrap=column.numeric
        )
    for line in lines:
        table.add_row(
            *(Text(one_line(column.text(line))) for column in columns), style=_STYLES.get(line.urgency)
        )
    return table
