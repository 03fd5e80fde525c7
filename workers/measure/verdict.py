"""From an interval to a verdict, and the reasons to hold one back."""

from collections.abc import Sequence

from workers.measure.stats import Estimate
from workers.model.results import Note, Row, Verdict

# Moving code without changing it has shifted benchmarks by about this much.
LAYOUT_BOUND = 0.15
# Metrics that layout cannot move.
COUNTS = ("allocs", "allocated", "memory")


def judge(estimate: Estimate, threshold: float, higher_is_better: bool = False) -> Verdict:
    """`threshold` is a fraction."""
    if (estimate.low > 1 or estimate.high < 1) and estimate.change > threshold:
        return "slower" if (estimate.ratio > 1) != higher_is_better else "faster"
    if estimate.low >= 1 - threshold and estimate.high <= 1 + threshold:
        return "same"
    return "unsure"


def judged(row: Row, estimate: Estimate, threshold: float) -> Row:
    """The row with its ratio, interval and verdict filled in."""
    verdict = judge(estimate, threshold, row.higher_is_better)
    doubt = None if verdict != "unsure" else "noise" if estimate.bounded else "samples"
    interval = {"low": estimate.low, "high": estimate.high} if estimate.bounded else {}
    return row.model_copy(update={"ratio": estimate.ratio, "verdict": verdict, "doubt": doubt, **interval})


def withhold_layout(rows: Sequence[Row]) -> list[Row]:
    """For native code measured in one layout: claim no change that layout alone could make."""
    return [
        _withhold(row, LAYOUT_BOUND, "layout") if row.against is None and row.metric not in COUNTS else row
        for row in rows
    ]


def withhold_controls(rows: Sequence[Row]) -> tuple[list[Row], list[Note]]:
    """Where a control row moved, claim no change of that size on the same arm and metric."""
    bounds: dict[tuple[str, str], float] = {}
    notes = []
    for row in rows:
        if row.control and row.against is None and row.verdict in ("faster", "slower"):
            assert row.low is not None and row.high is not None
            bound = max(row.high - 1, 1 - row.low)
            bounds[row.arm, row.metric] = max(bound, bounds.get((row.arm, row.metric), 0))
            notes.append(Note(kind="measure.control_moved", args={"name": row.name, "percent": 100 * bound}))
    return [_withhold(row, bounds.get((row.arm, row.metric), 0), "control") for row in rows], notes


def withhold_drift(row: Row, control: Estimate) -> Row:
    """Where the baseline differed from itself, claim no change of that size."""
    moved = control.low > 1 or control.high < 1
    return _withhold(row, max(control.high - 1, 1 - control.low), "control") if moved else row


def _withhold(row: Row, bound: float, doubt: str) -> Row:
    if row.verdict not in ("faster", "slower") or row.low is None or row.high is None:
        return row
    if row.low > 1 + bound or row.high < 1 - bound:
        return row
    return row.model_copy(update={"verdict": "unsure", "doubt": doubt})
