"""A short pilot run that decides how a group of subjects takes turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Protocol

from workers.measure.driver import Timing

MS = 1e6
# Short enough that both sides meet the same neighbours and clock speed, long enough to dwarf the switch.
TURN_NS = 0.4 * MS
MAX_CALLS = 10**9
# Past this, refilling the caches is a small part of one call, and probing for it would cost seconds.
LONG_CALL_NS = 100 * MS
PARALLEL_SHARE = 0.1
THREAD_PROBE_NS = 30 * MS
# Time to touch a kilobyte twice when every cache line misses.
REFILL_NS_PER_KILOBYTE = 1500
MAX_PROBE_NS = 300 * MS
PROBE_STEPS = 16
MAX_PROBE_REPEATS = 4
CHEAP_PROBE_NS = 25 * MS
SETTLED_WITHIN = 1.03


class Pilot(Protocol):
    def run(self, warm: int, calls: int) -> Timing: ...
    def status(self, field: str) -> int: ...


@dataclass(frozen=True)
class Pace:
    """How one subject runs."""

    call_ns: float
    # Calls in a turn: untimed ones that refill the caches, then timed ones.
    warm: int
    calls: int
    # Whether a new process's first call is like its later ones.
    starts_warm: bool = False

    @property
    def turn_ns(self) -> float:
        return (self.warm + self.calls) * self.call_ns


def find_pace(pilot: Pilot) -> tuple[Pace, bool]:
    """The pace before any allowance for caches, and whether the code runs on several cores."""
    first = pilot.run(0, 1).wall
    calls, timing = 1, pilot.run(0, 1)
    while timing.duration(False) < TURN_NS * 0.7 and calls < MAX_CALLS:
        calls = min(calls * 30, math.ceil(calls * TURN_NS / timing.duration(False)), MAX_CALLS)
        timing = pilot.run(0, calls)
    call_ns = timing.duration(False) / calls
    if call_ns < LONG_CALL_NS / 10:
        # A pool's threads may spin for a while after start-up, and their clocks are read only every tick.
        threaded = pilot.status("Threads") > 1
        calls = math.ceil((THREAD_PROBE_NS if threaded else 2 * TURN_NS) / call_ns)
        timing = pilot.run(calls, calls)
    parallel = timing.cpu - timing.own_cpu > PARALLEL_SHARE * timing.duration(False)
    call_ns = timing.duration(parallel) / calls
    starts_warm = call_ns > 5 * LONG_CALL_NS and first < 1.1 * timing.wall
    return _paced(call_ns, 0, starts_warm), parallel


def allow_for_caches(pilots: Sequence[Pilot], paces: Sequence[Pace], parallel: bool) -> list[Pace]:
    """Lengthen the turns until the other subjects' evictions no longer show in anyone's time."""
    refill_ns = 0.0
    if len(pilots) > 1 and max(pace.call_ns for pace in paces) < LONG_CALL_NS:
        kilobytes = max(pilot.status("RssAnon") for pilot in pilots)
        span = min(max(kilobytes * REFILL_NS_PER_KILOBYTE, 8 * TURN_NS), MAX_PROBE_NS / 3)
        refill_ns = _refill_ns(pilots, paces, span, parallel)
        while refill_ns > span / 3 and span < MAX_PROBE_NS:
            span *= 3
            refill_ns = _refill_ns(pilots, paces, span, parallel)
    paces = [_paced(pace.call_ns, refill_ns, pace.starts_warm) for pace in paces]
    # Equal counts keep the arms in step, so that periodic work such as collections falls alike.
    first = paces[0]
    return [
        replace(pace, warm=first.warm, calls=first.calls) if 0.5 < pace.call_ns / first.call_ns < 2 else pace
        for pace in paces
    ]


def _paced(call_ns: float, refill_ns: float, starts_warm: bool) -> Pace:
    calls = max(1, round(max(TURN_NS, refill_ns) / call_ns))
    return Pace(call_ns, max(_short_warm(calls), math.ceil(refill_ns / call_ns)), calls, starts_warm)


def _short_warm(calls: int) -> int:
    """Enough to retrain the branch predictors and the nearest caches."""
    return (calls + 5) // 8


def _refill_ns(pilots: Sequence[Pilot], paces: Sequence[Pace], span: float, parallel: bool) -> float:
    """Let each run alone for `span`, after the others have, and see how long it takes to reach its speed."""
    calls = [max(1, round(max(span / PROBE_STEPS, TURN_NS) / pace.call_ns)) for pace in paces]
    step_ns = [count * pace.call_ns for count, pace in zip(calls, paces, strict=True)]
    best = [[math.inf] * max(4, round(span / step)) for step in step_ns]
    # Interruptions only add time and rarely strike one step twice, so a slow start must keep showing.
    for repeat in range(MAX_PROBE_REPEATS):
        for pilot, count, pace, steps in zip(pilots, calls, paces, best, strict=True):
            for index, old in enumerate(steps):
                steps[index] = min(old, pilot.run(0 if index else pace.warm, count).duration(parallel))
        refill_ns = max(_slow_start(steps) * step for steps, step in zip(best, step_ns, strict=True))
        if repeat and (not refill_ns or span * repeat > CHEAP_PROBE_NS):
            break
    return refill_ns


def _slow_start(steps: Sequence[float]) -> int:
    settled = median(steps[len(steps) // 2 :])
    return next(index for index, step in enumerate(steps) if step <= settled * SETTLED_WITHIN)
