"""The view that the report's templates are given."""

import math
from dataclasses import dataclass, field
from functools import cached_property

from templates.view.columns import Column, bound, build_columns
from templates.view.summary import Summary, summarise
from templates.view.tables import Line, Table, build_tables
from workers.model.results import OutputCheck, Results, Row

# How many lines stand outside the fold: changed ones, or the largest differences when none has a verdict.
OPEN_CHANGED = 30
OPEN_UNCHANGED = 20
# A fold with a table of its own would take more room than it saves.
NEVER_FOLDED = 5
_NO_TIMING = dict.fromkeys(("ratio", "low", "high", "verdict", "doubt", "settle_seconds"))


@dataclass(frozen=True)
class Section:
    """One table, with all that is said about it."""

    table: Table
    results: Results
    _cells: dict[int, list[str]] = field(default_factory=dict)

    def cells(self, line: Line) -> list[str]:
        if id(line) not in self._cells:
            self._cells[id(line)] = [column.text(line) for column in self.columns]
        return self._cells[id(line)]

    @cached_property
    def columns(self) -> list[Column]:
        return build_columns(self.table, self.results)

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.table, self.table.contenders, self.results.threshold_percent / 100)

    @cached_property
    def summaries(self) -> list[Summary]:
        """One for each contender."""
        threshold = self.results.threshold_percent / 100
        return [summarise(self.table, [name], threshold) for name in self.table.contenders]

    @cached_property
    def changed(self) -> list[Line]:
        """Worst first. Among improvements the largest leads."""
        changed = [line for line in self.table.lines if line.changed]
        return sorted(changed, key=lambda line: (line.urgency, -abs(math.log(line.worst))))

    @cached_property
    def open(self) -> list[Line]:
        moved = self.summary.slower or self.summary.faster
        if (moved and len(self.table.lines) > NEVER_FOLDED) or len(self.changed) >= OPEN_UNCHANGED:
            return self.changed[:OPEN_CHANGED]
        rest = [line for line in self.table.lines if not line.changed]
        room = OPEN_UNCHANGED - len(self.changed)
        if len(rest) > room:
            largest = sorted(rest, key=lambda line: (line.repeats_time, -abs(math.log(line.worst))))
            rest = sorted(largest[:room], key=lambda line: -line.worst)
        return self.changed + rest

    @cached_property
    def folded(self) -> list[Line]:
        shown = {id(line) for line in [*self.open, *self.changed]}
        return self.changed[OPEN_CHANGED:] + [line for line in self.table.lines if id(line) not in shown]


@dataclass(frozen=True)
class Doubt:
    """The unsure rows that have one reason in common."""

    reason: str
    count: int
    names: list[str]
    bound: float | None
    settle_seconds: int | None


class View:
    def __init__(self, results: Results) -> None:
        self.emulated = bool(results.machine and results.machine.emulated)
        if self.emulated:
            rows = tuple(row.model_copy(update=_NO_TIMING) for row in results.rows)
            results = results.model_copy(update={"rows": rows, "noise_floor": None})
        self.results = results
        self.sections = [Section(table, results) for table in build_tables(results)]

    @cached_property
    def lead(self) -> Section | None:
        """The table that the headline speaks of."""
        compared = [section for section in self.sections if section.table.baseline is not None]
        return next(iter(compared or self.sections), None)

    @cached_property
    def differences(self) -> list[OutputCheck]:
        return [check for check in self.results.checks if check.differing and not check.expected]

    @cached_property
    def expected_differences(self) -> list[OutputCheck]:
        return [check for check in self.results.checks if check.differing and check.expected]

    @cached_property
    def differing_rows(self) -> list[Row]:
        """Rows with other outputs, of which no check gives the details."""
        explained = {check.name for check in self.results.checks if check.differing}
        return [row for row in self.results.rows if row.outputs == "differ" and row.name not in explained]

    @cached_property
    def identical_cases(self) -> int:
        return sum(check.cases - check.differing - check.unchecked for check in self.results.checks)

    @cached_property
    def problems(self) -> list[Row]:
        """One row for each distinct problem."""
        return list({row.problem: row for row in self.results.rows if row.problem}.values())

    @cached_property
    def doubts(self) -> list[Doubt]:
        groups: dict[str, list[Row]] = {}
        for section in self.sections:
            for line in section.table.lines:
                for row in line.rows.values():
                    if row.verdict == "unsure" and not line.repeats_time and not row.control:
                        groups.setdefault(row.doubt or "noise", []).append(row)
        return [
            Doubt(
                reason,
                len(rows),
                list(dict.fromkeys(row.name for row in rows)),
                max(filter(None, map(bound, rows)), default=None),
                max(filter(None, (row.settle_seconds for row in rows)), default=None),
            )
            for reason, rows in groups.items()
        ]
