"""Telling when a re-run of the same commits contradicts an earlier verdict. No I/O."""

import hashlib

from workers.model.results import Results, Row
from workers.model.spec import JobSpec


def experiment_key(spec: JobSpec, results: Results, pool: str | None) -> str:
    """Leaves out what steers only the effort, such as the budget, and what only explains."""
    options = spec.options
    arms = [(arm.sha, arm.toolchain, sorted(arm.env.items())) for arm in results.arms]
    subject = (spec.snippet or (options.suite, spec.config), options.threshold_percent, options.layout)
    return hashlib.sha256(repr((spec.repo, pool, arms, subject)).encode()).hexdigest()


def contradictions(earlier: Results, now: Results) -> list[tuple[Row, Row]]:
    """Pairs of an earlier row and its new measurement, for results with the same key."""
    before = dict(zip(_keys(earlier), earlier.rows, strict=True))
    pairs = [(before[key], row) for key, row in zip(_keys(now), now.rows, strict=True) if key in before]
    return [(old, new) for old, new in pairs if _contradicts(old, new)]


def _keys(results: Results) -> list[object]:
    # The same commit may go by another name, such as "PR" and then its SHA.
    position = {arm.name: index for index, arm in enumerate(results.arms)}
    return [
        (row.name, tuple(sorted(row.params.items())), row.metric, position.get(row.arm), row.against)
        for row in results.rows
    ]


def _contradicts(old: Row, new: Row) -> bool:
    if old.verdict in (None, "unsure") or new.verdict in (None, old.verdict):
        return False
    if new.verdict != "unsure":
        return True
    # Being unsure contradicts a claimed change only if the new interval rules that change out.
    if old.verdict == "same" or old.ratio is None or new.low is None or new.high is None:
        return False
    return new.high < old.ratio if old.ratio > 1 else new.low > old.ratio
