"""The columns of a table: each one's title, its text for a line, and the number that it sorts by."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from templates.markdown import one_line
from templates.view import numbers
from templates.view.tables import Line, Table
from workers.model.results import Memory, Results, Row

NOTHING = "–"
PROBLEM_LIMIT = 100
# A suite of unrelated benchmarks can have hundreds of parameter names; the rarer ones share a column.
MAX_AXIS_COLUMNS = 10
BENCHMARK = "Benchmark"


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[Line], str]
    key: Callable[[Line], float | None] | None = None
    numeric: bool = False
    # The name that hide_columns knows it by, where that is not the title.
    kind: str = ""


def bound(row: Row) -> float | None:
    """The largest change, as a fraction, that the row's interval leaves possible."""
    if row.low is None or row.high is None:
        return None
    return max(abs(row.high - 1), abs(1 - row.low))


def is_speed(row: Row) -> bool:
    return row.unit == "ns" or row.unit.endswith("/s") or row.metric == "time"


def verdict(row: Row) -> str:
    words = [
        "outputs differ" if row.outputs == "differ" else "",
        one_line(row.problem, PROBLEM_LIMIT) if row.problem else _timing(row),
        "control" if row.control else "",
    ]
    return ", ".join(filter(None, words))


def _timing(row: Row) -> str:
    if row.verdict == "unsure":
        largest = bound(row)
        if row.doubt == "samples" or largest is None:
            return "too few samples"
        return f"no change above {numbers.percent(largest)}"
    if row.verdict == "same":
        return "no change"
    if row.verdict and not is_speed(row):
        return "better" if row.verdict == "faster" else "worse"
    return row.verdict or ""


def build_columns(table: Table, results: Results) -> list[Column]:
    hidden = {_plain(name) for name in results.hide_columns}
    columns = [
        *_identity(table),
        *_measurements(table, "error" not in hidden),
        *_memory(table, results),
    ]
    return [column for column in columns if _plain(column.kind or column.title) not in hidden] or columns


def _plain(title: str) -> str:
    name = title.replace(" ", "").casefold()
    return "benchmark" if name == "method" else name


def _identity(table: Table) -> Iterator[Column]:
    yield Column(BENCHMARK, lambda line: line.name)
    uses = Counter(axis for line in table.lines for axis in line.params)
    own = {axis for axis, _ in uses.most_common(MAX_AXIS_COLUMNS)}
    yield from (_axis(axis, values) for axis, values in table.axes.items() if axis in own)
    if len(own) < len(uses):
        yield Column(
            "Other parameters",
            lambda line: describe({axis: value for axis, value in line.params.items() if axis not in own}),
        )
    if len({line.metric for line in table.lines}) > 1:
        yield Column("Metric", lambda line: line.metric)


def describe(params: dict[str, str]) -> str:
    return ", ".join(f"{axis}={numbers.parameter(value)}" for axis, value in params.items())


def _axis(axis: str, values: list[str]) -> Column:
    shown: dict[str | None, str] = {value: numbers.parameter(value) for value in values}
    ranks: dict[str | None, int] = {value: rank for rank, value in enumerate(values)}
    return Column(
        axis,
        lambda line: shown.get(line.params.get(axis), ""),
        lambda line: ranks.get(line.params.get(axis)),
    )


def _measurements(table: Table, errors: bool) -> Iterator[Column]:
    def mean(line: Line, value: float | None, error: float | None) -> str:
        if value is None:
            return NOTHING
        sizes = [abs(size) for row in line.rows.values() for size in (row.base, row.value) if size]
        return numbers.measurement(value, line.unit, error if errors else None, min(sizes, default=0))

    if table.baseline is not None:
        yield Column(
            table.label(table.baseline),
            lambda line: mean(line, line.baseline.base, line.baseline.base_error),
            lambda line: line.baseline.base,
            numeric=True,
            kind="Mean",
        )
    for contender in table.contenders:
        rows = [line.rows[contender] for line in table.lines if contender in line.rows]
        column = partial(_of_contender, table, contender)
        title = "Mean" if table.baseline is None and len(table.contenders) == 1 else table.label(contender)
        yield column("Mean", lambda line, row: mean(line, row.value, row.error), lambda row: row.value, title)
        if any(row.ratio is not None for row in rows):
            yield column("Ratio", lambda _, row: _ratio(row), lambda row: row.ratio)
        if any(row.low is not None for row in rows):
            yield column("99% interval", lambda _, row: _interval(row), bound)
        if any(row.verdict or row.problem or row.outputs == "differ" for row in rows):
            yield column("Verdict", lambda _, row: verdict(row), None)


def _of_contender(
    table: Table,
    contender: str,
    kind: str,
    text: Callable[[Line, Row], str],
    key: Callable[[Row], float | None] | None,
    title: str | None = None,
) -> Column:
    def cell(line: Line) -> str:
        return text(line, line.rows[contender]) if contender in line.rows else NOTHING

    def sort_key(line: Line) -> float | None:
        return key(line.rows[contender]) if key and contender in line.rows else None

    title = title or (kind if len(table.contenders) == 1 else f"{kind} ({table.label(contender)})")
    return Column(title, cell, sort_key if key else None, numeric=key is not None, kind=kind)


def _ratio(row: Row) -> str:
    return NOTHING if row.ratio is None else numbers.ratio(row.ratio)


def _interval(row: Row) -> str:
    if row.low is None or row.high is None:
        return NOTHING
    return numbers.interval(row.low, row.high)


def _memory(table: Table, results: Results) -> Iterator[Column]:
    if not any(row.memory or row.base_memory for line in table.lines for row in line.rows.values()):
        return

    def sides(line: Line, field: str) -> list[float | None]:
        memories: list[Memory | None] = [] if table.baseline is None else [line.baseline.base_memory]
        memories += [line.rows[name].memory if name in line.rows else None for name in table.contenders]
        return [getattr(memory, field, None) for memory in memories]

    def column(
        title: str, values: Callable[[Line], list[float | None]], show: Callable[[float], str]
    ) -> Column:
        def cell(line: Line) -> str:
            shown = [NOTHING if value is None else show(value) for value in values(line)]
            return NOTHING if set(shown) == {NOTHING} else " → ".join(shown)

        return Column(title, cell, lambda line: values(line)[-1], numeric=True)

    def ratios(line: Line) -> list[float | None]:
        base, *others = sides(line, "allocated_bytes")
        return [value / base if base and value is not None else None for value in others] or [None]

    size = partial(numbers.measurement, unit="B")
    asked = "allocation" in results.show_columns
    columns = [column("Peak memory", partial(sides, field="peak_bytes"), size)]
    if asked:
        columns.append(column("Gen0", partial(sides, field="gen0_per_1000"), "{:.4f}".format))
    if asked or any(_differ(sides(line, "allocated_bytes"), results) for line in table.lines):
        columns.append(column("Allocated", partial(sides, field="allocated_bytes"), size))
    if asked:
        columns.append(column("Alloc Ratio", ratios, "{:.2f}".format))
    yield from (found for found in columns if any(found.text(line) != NOTHING for line in table.lines))


def _differ(allocations: list[float | None], results: Results) -> bool:
    known = [value for value in allocations if value is not None]
    return bool(known) and max(known) - min(known) > max(1, min(known) * results.threshold_percent / 100)
