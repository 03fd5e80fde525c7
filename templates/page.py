"""report.html. The page draws its tables from embedded data, one screenful at a time."""

from collections.abc import Sequence

from templates import html
from templates.markdown import printable
from templates.prose import Prose
from templates.view import numbers
from templates.view.model import Section
from templates.view.tables import Line, cost
from workers.model.results import Row

# The page has no size limit, but a list of thousands would bury the table.
ROOM = 100


def render_page(prose: Prose) -> str:
    sections = prose.view.sections
    return (
        html.environment()
        .get_template("pages/report.html.j2")
        .render(
            headline=prose.headline(),
            before=prose.render("before_tables", ROOM),
            captions=[prose.render("caption", ROOM, section=section) for section in sections],
            after=prose.render("after_tables", ROOM),
            tables=[_table(section) for section in sections],
        )
    )


def _table(section: Section) -> dict[str, object]:
    table = section.table
    lines = section.changed + [line for line in table.lines if not line.changed]
    compared = any(column.kind == "Ratio" for column in section.columns)
    cells = [section.cells(line) for line in lines]
    ranks = {axis: {value: rank for rank, value in enumerate(values)} for axis, values in table.axes.items()}
    positions = {axis: position for position, axis in enumerate(table.axes)}
    contenders = {name: position for position, name in enumerate(table.contenders)}

    def entry(line: Line) -> list[object]:
        """In the order that unpack() in pages/report/data.js reads."""
        params = [(positions[axis], ranks[axis][value]) for axis, value in line.params.items()]
        rows = [[contenders[name], *_row(row)] for name, row in line.rows.items()]
        return [line.name, line.metric, line.unit, line.changed, line.repeats_time, params, rows]

    return {
        "baseline": table.baseline and table.label(table.baseline),
        "contenders": [table.label(name) for name in table.contenders],
        "axes": [
            {"name": axis, "values": values, "shown": list(map(numbers.parameter, values))}
            for axis, values in table.axes.items()
        ],
        "columns": [
            {
                "title": printable(column.title),
                "numeric": column.numeric,
                # A phone shows these only in an opened row.
                "detail": compared and column.numeric and column.kind != "Ratio",
                "texts": [found[position] for found in cells],
                "keys": column.key and [column.key(line) for line in lines],
            }
            for position, column in enumerate(section.columns)
        ],
        "lines": [entry(line) for line in lines],
    }


def _row(row: Row) -> list[object]:
    measured = [row.base, row.value, row.ratio, row.low, row.high, cost(row)]
    return [*measured, row.verdict, row.problem, _rounded(row.base_samples), _rounded(row.samples)]


def _rounded(samples: Sequence[float]) -> list[float]:
    return [float(f"{sample:.6g}") for sample in samples]
