"""Rows arranged into tables: a line per benchmark, with the arms or an axis's values side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from templates.view.numbers import natural, parameter
from workers.model.results import Results, Row

ARM_AXIS = "Arm"


def cost(row: Row) -> float | None:
    """The ratio, turned so that above 1 is worse."""
    if row.ratio is None or not 1e-150 < row.ratio < 1e150:
        return None
    return 1 / row.ratio if row.higher_is_better else row.ratio


def moved(row: Row) -> bool:
    return row.verdict in ("faster", "slower")


@dataclass(slots=True)
class Line:
    name: str
    params: dict[str, str]
    metric: str
    unit: str
    # By contender.
    rows: dict[str, Row] = field(default_factory=dict)
    # A rate beside the same benchmark's time, which would count one change twice.
    repeats_time: bool = False

    @property
    def baseline(self) -> Row:
        """A row that carries the baseline's measurement, if any does."""
        rows = self.rows.values()
        return next((row for row in rows if row.base is not None), next(iter(rows)))

    @property
    def worst(self) -> float:
        return max(cost(row) or 1.0 for row in self.rows.values())

    @property
    def urgency(self) -> int:
        """0 for other outputs, 1 slower, 2 faster, 3 a side missing, 4 nothing to see."""
        rows = self.rows.values()
        if any(row.outputs == "differ" for row in rows):
            return 0
        if self.repeats_time:
            return 4
        verdicts = {row.verdict for row in rows}
        if "slower" in verdicts:
            return 1
        if "faster" in verdicts:
            return 2
        return 3 if any(row.problem for row in rows) else 4

    @property
    def changed(self) -> bool:
        return self.urgency < 4


@dataclass(frozen=True)
class Table:
    # None when one arm was measured alone.
    baseline: str | None
    contenders: tuple[str, ...]
    # The axis that -ratio pivots, whose values are then the baseline and the contenders.
    pivot: str | None
    # Each parameter's values, in natural order.
    axes: dict[str, list[str]]
    lines: list[Line]

    def label(self, contender: str) -> str:
        return f"{self.pivot}={parameter(contender)}" if self.pivot else contender


def build_tables(results: Results) -> list[Table]:
    """The comparison of arms, then any that -ratio asked for."""
    groups: dict[tuple[str, str] | None, list[Row]] = {None: []}
    for row in results.rows:
        groups.setdefault(row.against, []).append(row)
    plain = groups.pop(None)
    pivots = [_pivot_table(rows, *against) for against, rows in groups.items() if against]
    alone = len(results.arms) < 2 and all(row.base is None for row in plain)
    if alone and pivots:
        plain = _not_pivoted(plain, results.rows)
    return ([_arms_table(plain, results, alone)] if plain else []) + pivots


def _arms_table(rows: list[Row], results: Results, alone: bool) -> Table:
    names = [arm.name for arm in results.arms]
    measured = dict.fromkeys(row.arm for row in rows)
    contenders = tuple(name for name in dict.fromkeys([*names, *measured]) if name in measured)
    lines = _lines((row.arm, row.params, row) for row in rows)
    baseline = None if alone else next(iter(names), "Base")
    return _table(baseline, contenders, None, lines)


def _pivot_table(rows: list[Row], axis: str, baseline: str) -> Table:
    several_arms = len({row.arm for row in rows}) > 1

    def other_params(row: Row) -> dict[str, str]:
        params = {name: value for name, value in row.params.items() if name != axis}
        return params | {ARM_AXIS: row.arm} if several_arms else params

    lines = _lines((row.params.get(axis, ""), other_params(row), row) for row in rows)
    contenders = sorted({contender for line in lines for contender in line.rows}, key=natural)
    return _table(baseline, tuple(contenders), axis, lines)


def _not_pivoted(plain: list[Row], rows: Sequence[Row]) -> list[Row]:
    shown = {
        (row.name, row.metric, frozenset(params.items()))
        for row in rows
        if row.against
        for params in (row.params, row.params | dict([row.against]))
    }
    return [row for row in plain if (row.name, row.metric, frozenset(row.params.items())) not in shown]


def _lines(entries: Iterable[tuple[str, dict[str, str], Row]]) -> list[Line]:
    lines: dict[object, Line] = {}
    for contender, params, row in entries:
        key: tuple[object, ...] = (row.name, tuple(sorted(params.items())), row.metric, row.unit)
        if key in lines and contender in lines[key].rows:
            # Two benchmarks of one name each keep a line.
            key = (*key, len(lines))
        if key not in lines:
            lines[key] = Line(row.name, params, row.metric, row.unit)
        lines[key].rows[contender] = row
    if rates := [line for line in lines.values() if line.unit.endswith("/s")]:
        timed = {(line.name, frozenset(line.params.items())) for line in lines.values() if line.unit == "ns"}
        for line in rates:
            line.repeats_time = (line.name, frozenset(line.params.items())) in timed
    return list(lines.values())


def _table(baseline: str | None, contenders: tuple[str, ...], pivot: str | None, lines: list[Line]) -> Table:
    values: dict[str, set[str]] = {}
    names: dict[str, int] = {}
    for line in lines:
        names.setdefault(line.name, len(names))
        for axis, value in line.params.items():
            values.setdefault(axis, set()).add(value)
    axes = {axis: sorted(found, key=natural) for axis, found in values.items()}
    ranks = {
        axis: {value: (position, rank) for rank, value in enumerate(ordered)}
        for position, (axis, ordered) in enumerate(axes.items())
    }
    lines.sort(key=lambda line: (names[line.name], sorted(ranks[a][v] for a, v in line.params.items())))
    return Table(baseline, contenders, pivot, axes, lines)
