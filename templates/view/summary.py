"""A table in one sentence: how many rows moved, the extremes, the mean, and where the change lies."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

from templates.view.columns import bound, describe, is_speed
from templates.view.numbers import parameter
from templates.view.tables import Line, Table, cost, moved
from workers.model.results import Row

# A change is concentrated in some values of an axis when it is this many times larger there.
CONCENTRATION = 2.0
MAX_CONCENTRATED_VALUES = 3


@dataclass(frozen=True, slots=True)
class Case:
    line: Line
    row: Row
    cost: float
    # Named only when the table has several.
    contender: str

    @property
    def label(self) -> str:
        metric = "" if self.row.metric == "time" else self.row.metric
        return ", ".join(filter(None, [self.line.name, describe(self.line.params), metric, self.contender]))


@dataclass(frozen=True)
class Concentration:
    axis: str
    values: list[str]
    inside: float
    outside: float


@dataclass(frozen=True)
class Summary:
    # None when several contenders are summed up together.
    subject: str | None
    baseline: str
    compared: int
    slower: int
    faster: int
    same: int
    # Unsure rows that have an interval, and the largest change that those leave possible.
    unsure: int
    bound: float
    too_few: int
    problems: int
    # Whether every row that moved is a time or a rate, and so is "slower" and not "worse".
    speed: bool
    worst: Case | None
    best: Case | None
    mean: float | None
    concentration: Concentration | None


def summarise(table: Table, contenders: Sequence[str], threshold: float) -> Summary:
    labels = {name: table.label(name) if len(contenders) > 1 else "" for name in contenders}
    entries = [
        (line, row, labels[name])
        for line in table.lines
        for name, row in line.rows.items()
        if name in labels and not line.repeats_time
    ]
    # A control is not the PR's to answer for, unless there is nothing else.
    entries = [entry for entry in entries if not entry[1].control] or entries
    # Counts of allocations settle at once, and must not speak for times that have not.
    if any(is_speed(row) for _, row, _ in entries):
        entries = [entry for entry in entries if is_speed(entry[1]) or moved(entry[1])]
    rows = [row for _, row, _ in entries]
    cases = [Case(line, row, found, label) for line, row, label in entries if (found := cost(row))]
    verdicts = Counter(row.verdict for row in rows)
    bounds = [bound(row) for row in rows if row.verdict == "unsure" and row.doubt != "samples"]
    unsure = [largest for largest in bounds if largest is not None]
    averaged = [case for case in cases if is_speed(case.row)] or cases
    # A wild estimate that the statistics do not back must not stand in for a change that they do.
    slower = [case for case in cases if case.row.verdict == "slower"]
    faster = [case for case in cases if case.row.verdict == "faster"]
    return Summary(
        subject=table.label(contenders[0]) if len(contenders) == 1 else None,
        baseline=table.label(table.baseline or ""),
        compared=len(rows) - verdicts[None],
        slower=verdicts["slower"],
        faster=verdicts["faster"],
        same=verdicts["same"],
        unsure=len(unsure),
        bound=max([threshold, *unsure]),
        too_few=verdicts["unsure"] - len(unsure),
        problems=sum(bool(row.problem) for row in rows),
        speed=all(is_speed(row) for row in rows if moved(row)),
        worst=max(slower or cases, key=lambda case: case.cost, default=None),
        best=min(faster or cases, key=lambda case: case.cost, default=None),
        mean=geometric_mean(case.cost for case in averaged) if averaged else None,
        concentration=_concentration(averaged, threshold),
    )


def _concentration(cases: list[Case], threshold: float) -> Concentration | None:
    """The few values of one axis that best separate the large changes from the small."""
    changes: dict[str, dict[str, list[float]]] = {}
    for case in cases:
        size = abs(math.log(case.cost)) if moved(case.row) or case.row.doubt == "samples" else 0.0
        for axis, value in case.line.params.items():
            changes.setdefault(axis, {}).setdefault(value, []).append(size)
    splits = [(*split, axis) for axis, sizes in changes.items() for split in _splits(sizes, threshold)]
    if not splits:
        return None
    _, values, axis = max(splits, key=lambda split: split[0])
    on_axis = [case for case in cases if axis in case.line.params]
    return Concentration(
        axis,
        [parameter(value) for value in changes[axis] if value in values],
        geometric_mean(case.cost for case in on_axis if case.line.params[axis] in values),
        geometric_mean(case.cost for case in on_axis if case.line.params[axis] not in values),
    )


def _splits(sizes: dict[str, list[float]], threshold: float) -> list[tuple[float, list[str]]]:
    """Each set of top values that stands out, with the variance that it explains."""
    ranked = sorted(sizes, key=lambda value: -fmean(sizes[value]))
    splits = []
    for count in range(1, min(MAX_CONCENTRATED_VALUES, len(ranked) // 2) + 1):
        inside = [size for value in ranked[:count] for size in sizes[value]]
        outside = [size for value in ranked[count:] for size in sizes[value]]
        high, low = fmean(inside), fmean(outside)
        # One outlying row is the worst case, which is named already.
        widespread = sum(size > low for size in inside) >= max(2 * count, len(inside) / 2)
        if widespread and high > max(threshold, CONCENTRATION * low):
            weight = len(inside) * len(outside) / (len(inside) + len(outside))
            splits.append((weight * (high - low) ** 2, ranked[:count]))
    return splits
