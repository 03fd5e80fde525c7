"""Which functions' own time changed by more than sampling explains."""

import math

from workers.explain.profile.samples import Samples
from workers.model.explain import Moved
from workers.model.results import Row

MAX_MOVED = 3
# Wider than one 99% interval, because every function in the profile gets a try.
SIGMAS = 3.5
# Of the benchmark's time. Less is not worth a reviewer's look.
SMALLEST_SHARE = 0.01
# Sampling may stop once a function that it missed cannot have moved more than this much of the largest move.
UNSEEN_SHARE = 0.25
# The sampled calls' ratio may stray from the row's by this much of the change, or by the least.
STRAY_SHARE, LEAST_STRAY = 0.5, 0.02


def moved_most(base: Samples, other: Samples, row: Row) -> tuple[Moved, ...]:
    """A function's time is its share of the samples times the row's measured time."""
    assert row.base and row.value
    before, after = base.shares(), other.shares()
    if row.low and row.high:
        row_error = row.base * (row.high - row.low) / 2
    else:
        row_error = sum(max(times) - min(times) for times in (row.base_samples, row.samples) if times)
    found = []
    for function in before | after:
        old, new = before.get(function, 0), after.get(function, 0)
        old_error, new_error = _share_error(old, base), _share_error(new, other)
        # With no interval the times may be far off, and only a share that moved is evidence.
        if not row.high and abs(new - old) <= math.hypot(old_error, new_error):
            continue
        error = math.hypot(row.base * old_error, row.value * new_error, new * row_error)
        moved = Moved(function=function, base=old * row.base, value=new * row.value, error=error)
        if abs(moved.value - moved.base) > max(error, SMALLEST_SHARE * row.base):
            found.append(moved)
    return tuple(sorted(found, key=lambda moved: -abs(moved.value - moved.base))[:MAX_MOVED])


def resolved(base: Samples, other: Samples, row: Row, sampled_ratio: float) -> bool:
    """Whether more samples would name no function that matters beside those that these name."""
    assert row.base and row.value
    # A short stretch may lack the rare slow call that made the change, or have one on one arm only.
    change = math.log(row.value / row.base)
    if abs(math.log(sampled_ratio) - change) > max(STRAY_SHARE * abs(change), LEAST_STRAY):
        return False
    before, after = base.shares(), other.shares()
    errors = (
        math.hypot(
            row.base * _share_error(before.get(function, 0), base),
            row.value * _share_error(after.get(function, 0), other),
        )
        for function in before | after
    )
    largest = max((abs(moved.value - moved.base) for moved in moved_most(base, other, row)), default=0)
    return max(errors, default=math.inf) <= max(UNSEEN_SHARE * largest, SMALLEST_SHARE * row.base)


def _share_error(share: float, samples: Samples) -> float:
    """One imagined hit and one miss keep a share of 0 or 1 from looking certain."""
    count = samples.stacks.total() * samples.independence + 2
    adjusted = (share * (count - 2) + 1) / count
    return SIGMAS * math.sqrt(adjusted * (1 - adjusted) / count)
