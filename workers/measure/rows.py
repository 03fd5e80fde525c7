"""From measurements to the rows of a report."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from workers.measure import stats
from workers.measure.comparison import Comparison
from workers.measure.schedule import Measurement
from workers.measure.stopping import Rule
from workers.measure.verdict import judged, withhold_drift
from workers.model.results import OutputCheck, Row

SAMPLES_FILE = "samples.jsonl"


@dataclass
class Findings:
    """What measuring a snippet or a suite gives."""

    rows: list[Row] = field(default_factory=list)
    checks: list[OutputCheck] = field(default_factory=list)
    # Each baseline's comparison with itself.
    controls: list[Comparison] = field(default_factory=list)

    @property
    def noise_floor(self) -> float | None:
        return max((control.scatter() for control in self.controls if control.base), default=None)


def save_turns(out: Path, subjects: Sequence[Mapping[str, object]], measurement: Measurement) -> None:
    """Append the raw samples: a line per subject, with nanoseconds a call by round and turn."""
    series = [[taken.turns[position] for taken in measurement.rounds] for position in range(len(subjects))]
    entries = list(zip(subjects, series, strict=True))
    if controls := [taken.control for taken in measurement.rounds if taken.control]:
        entries.append(({**subjects[0], "control": True}, controls))
    with (out / SAMPLES_FILE).open("a", encoding="utf-8") as file:
        for subject, rounds in entries:
            rounded = [[float(f"{turn:.6g}") for turn in turns] for turns in rounds]
            file.write(json.dumps({**subject, "rounds": rounded}) + "\n")


def compared_row(row: Row, comparison: Comparison, control: Comparison, rule: Rule, seconds: float) -> Row:
    """`row` says what was measured; the result adds the figures and the verdict."""
    estimate = comparison.estimate(rule.alpha, rule.threshold)
    base = fmean(comparison.base)
    figures = {
        "base": base,
        "value": base * estimate.ratio,
        "base_error": _error(comparison.base),
        "error": _error(comparison.values),
        "base_samples": tuple(comparison.base),
        "samples": tuple(comparison.values),
    }
    row = judged(row.model_copy(update=figures), estimate, rule.threshold)
    if row.verdict == "unsure":
        budget = rule.seconds_to_settle(estimate, len(comparison.base), seconds)
        return row.model_copy(update={"settle_seconds": budget})
    return withhold_drift(row, control.estimate(rule.alpha, rule.threshold)) if control.base else row


def lone_row(row: Row, samples: Sequence[float], as_base: bool = False) -> Row:
    """A row with figures for one side only."""
    names = ("base", "base_error", "base_samples") if as_base else ("value", "error", "samples")
    figures = (fmean(samples), _error(samples), tuple(samples))
    return row.model_copy(update=dict(zip(names, figures, strict=True)))


def _error(samples: Sequence[float]) -> float | None:
    """Anytime-valid like the ratio's interval, since the data decided when to stop."""
    margin = stats.anytime_margin(samples, stats.REPORT_ALPHA)
    return margin if math.isfinite(margin) else None
