"""Results from files that other tools wrote. A process is the unit, and the two sides are not paired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from workers.formats.series import Series
from workers.measure.selection import find_axis, label, matches, no_match, pivot_pairs
from workers.measure.stats import Estimate, mean_error, row_alpha, unpaired_ratio
from workers.measure.verdict import judged, withhold_controls
from workers.model.errors import JobError
from workers.model.results import Arm, Note, Results, Row
from workers.model.spec import Options


@dataclass(frozen=True)
class Side:
    name: str
    series: Sequence[Series]


def compare_files(sides: Sequence[Side], options: Options) -> Results:
    """One side alone, or a baseline and one other."""
    _check_patterns("--filter", options.filters, sides)
    if options.filters:
        sides = [Side(side.name, _matching(options.filters, side.series)) for side in sides]
    _check_patterns("-control", options.controls, sides)
    rows = list(_across(*sides)) if len(sides) == 2 else []
    if options.ratio:
        against = find_axis(options.ratio, (item.params for side in sides for item in side.series))
        rows += [row for side in sides for row in _pivoted(side, against, with_rest=len(sides) == 1)]
        if not any(row.against for row in rows):
            raise JobError("config", f"-ratio finds no benchmarks that differ only in {against[0]}.")
    elif len(sides) == 1:
        rows = [_row(sides[0].name, None, item, item.problem) for item in sides[0].series]

    alpha = row_alpha(sum(bool(row.base_samples and row.samples) for row in rows))
    controls = {
        label(item.name, item.params) for side in sides for item in _matching(options.controls, side.series)
    }
    # In place, so that a large report is not held twice.
    for index, row in enumerate(rows):
        rows[index] = _judged(row, alpha, options.threshold_percent / 100)
        if controls and rows[index].ratio and not row.against and label(row.name, row.params) in controls:
            rows[index] = rows[index].model_copy(update={"control": True})
    rows, notes = withhold_controls(rows)
    allocation = any(row.memory and row.memory.allocated_bytes is not None for row in rows)
    return Results(
        arms=tuple(Arm(name=side.name) for side in sides),
        rows=tuple(rows),
        threshold_percent=options.threshold_percent,
        show_columns=("allocation",) if allocation else (),
        notes=(*_caveats(rows), *notes),
    )


def _matching(patterns: Sequence[str], series: Sequence[Series]) -> list[Series]:
    if not patterns:
        return []
    return [item for item in series if matches(patterns, item.name, item.params, [item.own_name])]


def _check_patterns(option: str, patterns: Sequence[str], sides: Sequence[Side]) -> None:
    if patterns and not any(_matching(patterns, side.series) for side in sides):
        raise no_match(option, patterns, (item.name for side in sides for item in side.series))


def _across(old: Side, new: Side) -> Iterator[Row]:
    def looks(item: Series) -> object:
        return item.name, frozenset(item.params.items()), item.metric, item.unit

    unmatched = {item.key: item for item in old.series}
    bases = [unmatched.pop(item.key, None) for item in new.series]
    # Files from two machines may spell one benchmark differently, as with Go's -8 and -16.
    by_looks = {looks(item): key for key, item in unmatched.items()}
    for base, item in zip(bases, new.series, strict=True):
        if base is None and (key := by_looks.pop(looks(item), None)):
            base = unmatched.pop(key)
        problem = (
            _problems((old.name, base), (new.name, item)) if base else item.problem or f"only in {new.name}"
        )
        yield _row(new.name, base, item, problem)
    for base in unmatched.values():
        absent = base.model_copy(update={"processes": (), "memory": None})
        yield _row(new.name, base, absent, f"only in {old.name}")


def _pivoted(side: Side, against: tuple[str, str], with_rest: bool) -> Iterator[Row]:
    axis = against[0]
    cases = [(repr((item.name, item.metric, item.unit)), item.params) for item in side.series]
    pairs = pivot_pairs(cases, against)
    for base, item in ((side.series[first], side.series[second]) for first, second in pairs):
        problem = _problems(*((f"{axis}={found.params[axis]}", found) for found in (base, item)))
        yield _row(side.name, base, item, problem, against)
    if with_rest:
        paired = {index for pair in pairs for index in pair}
        rest = (item for index, item in enumerate(side.series) if index not in paired)
        yield from (_row(side.name, None, item, item.problem) for item in rest)


def _problems(*sides: tuple[str, Series]) -> str | None:
    found = {name: item.problem for name, item in sides if item.problem}
    if len(found) == len(sides) and len(set(found.values())) == 1:
        return found.popitem()[1]
    return "; ".join(f"{name} {problem}" for name, problem in found.items()) or None


def _row(
    arm: str, base: Series | None, item: Series, problem: str | None, against: tuple[str, str] | None = None
) -> Row:
    base_samples, samples = base.means if base else (), item.means
    return Row(
        name=item.name,
        params=item.params,
        metric=item.metric,
        unit=item.unit,
        higher_is_better=item.higher_is_better,
        arm=arm,
        against=against,
        base=fmean(base_samples) if base_samples else None,
        value=fmean(samples) if samples else None,
        base_error=mean_error(base_samples),
        error=mean_error(samples),
        problem=problem,
        base_memory=base.memory if base else None,
        memory=item.memory,
        base_samples=base_samples,
        samples=samples,
    )


def _judged(row: Row, alpha: float, threshold: float) -> Row:
    if row.base is None or row.value is None:
        return row
    if row.base > 0 and row.value > 0:
        return judged(row, unpaired_ratio(row.base_samples, row.samples, alpha), threshold)
    # A count can be zero, which leaves no ratio. It has a verdict only if every process agrees on it.
    exact = row.base_error == 0 and row.error == 0
    if row.base == row.value:
        return judged(row, Estimate.around(1, 0) if exact else Estimate(1), threshold)
    if not exact:
        return row.model_copy(update={"verdict": "unsure", "doubt": "samples"})
    worse = (row.value > row.base) != row.higher_is_better
    return row.model_copy(update={"verdict": "slower" if worse else "faster"})


def _caveats(rows: Sequence[Row]) -> Iterator[Note]:
    compared = [row for row in rows if row.verdict]
    if any(min(len(row.base_samples), len(row.samples)) < 2 for row in compared):
        yield Note(kind="imported.one_process")
    if any(row.verdict != "unsure" for row in compared):
        yield Note(kind="imported.not_interleaved")
