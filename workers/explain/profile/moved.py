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


def _share_error(share: float, samples: Samples) -> float:
    """One imagined hit and one miss keep a share of 0 or 1 from looking certain."""
    count = samples.stacks.total() * samples.independence + 2
    adjusted = (share * (count - 2) + 1) / count
    return SIGMAS * math.sqrt(adjusted * (1 - adjusted) / count)
