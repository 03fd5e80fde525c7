"""A short pilot run that decides how a group of subjects takes turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Protocol

from workers.measure.driver import Timing

MS = 1e6
# Short enough that both sides meet the same neighbours and clock speed, long enough to dwarf the switch.
SLICE_NS = 0.4 * MS
# Subjects make equally many calls as long as that keeps every slice within these bounds.
SHARED_SLICE_NS = (SLICE_NS / 8, SLICE_NS * 25)
MAX_CALLS = 10**9
# Past this, refilling the caches is a small part of one call, and probing for it would cost seconds.
LONG_CALL_NS = 100 * MS
PARALLEL_SHARE = 0.1
THREAD_PROBE_NS = 30 * MS
# Time to touch a kilobyte several times over when every cache line misses.
REFILL_NS_PER_KILOBYTE = 10_000
PROBE_NS = (8 * SLICE_NS, 150 * MS)
PROBE_STEPS = 16
PROBE_REPEATS = 3
SETTLED_WITHIN = 1.04
SHARING_WITHIN = 1.08
LARGE_KILOBYTES = 1024
MAX_SLICES = 24


class Pilot(Protocol):
    def run(self, warm: int, calls: int) -> Timing: ...
    def status(self, field: str) -> int: ...


@dataclass(frozen=True)
class Pace:
    """How one subject runs."""

    call_ns: float
    # Timed calls in a slice.
    calls: int = 1
    # Whether a new process's first call is like its later ones.
    starts_warm: bool = False

    @property
    def warm(self) -> int:
        """Untimed calls before a slice, which retrain the branch predictors and the nearest caches."""
        return (self.calls + 5) // 8

    @property
    def slice_ns(self) -> float:
        return (self.warm + self.calls) * self.call_ns


@dataclass(frozen=True)
class Plan:
    paces: Sequence[Pace]
    parallel: bool
    # Slices in one turn. More than one where the subjects evict each other's data.
    slices: int = 1
    # For code that depends on the caches: about how long they may take to fill again.
    refill_ns: float = 0

    @property
    def cycle_ns(self) -> float:
        """The time in which each subject has one turn."""
        return self.slices * sum(pace.slice_ns for pace in self.paces)


def find_pace(pilot: Pilot) -> tuple[Pace, bool]:
    """A first idea of one subject's pace, and whether it runs on several cores."""
    first = pilot.run(0, 1).wall
    calls, timing = 1, pilot.run(0, 1)
    while timing.duration(False) < SLICE_NS * 0.7 and calls < MAX_CALLS:
        calls = min(calls * 30, math.ceil(calls * SLICE_NS / timing.duration(False)), MAX_CALLS)
        timing = pilot.run(0, calls)
    call_ns = timing.duration(False) / calls
    if call_ns < LONG_CALL_NS / 10:
        # A pool's threads may spin for a while after start-up, and their clocks are read only every tick.
        threaded = pilot.status("Threads") > 1
        calls = math.ceil((THREAD_PROBE_NS if threaded else 2 * SLICE_NS) / call_ns)
        timing = pilot.run(calls * threaded, calls)
    parallel = timing.cpu - timing.own_cpu > PARALLEL_SHARE * timing.duration(False)
    call_ns = timing.duration(parallel) / calls
    return Pace(call_ns, starts_warm=call_ns > 5 * LONG_CALL_NS and first < 1.1 * timing.wall), parallel


def make_plan(pilots: Sequence[Pilot], paces: Sequence[Pace], parallel: bool, data_kilobytes: int) -> Plan:
    """Let each subject run alone after the others have, and see whether it starts slowly."""
    paces = _in_step(paces)
    if max(pace.call_ns for pace in paces) > LONG_CALL_NS:
        return Plan(paces, parallel)
    span = min(max(data_kilobytes * REFILL_NS_PER_KILOBYTE, PROBE_NS[0]), PROBE_NS[1])
    steps = [min(PROBE_STEPS, max(3, round(span / pace.slice_ns))) for pace in paces]
    runs: list[list[list[float]]] = [[] for _ in pilots]
    together = math.inf
    for _ in range(PROBE_REPEATS):
        for pilot, pace, count, own in zip(pilots, paces, steps, runs, strict=True):
            own.append(_probe(pilot, pace, count, span, parallel))
        # Interruptions only add time and rarely strike one step twice, so a slow start must keep showing.
        profiles = [[min(step) for step in zip(*own, strict=True)] for own in runs]
        speeds = list(map(_settled, profiles))
        paces = _in_step([replace(pace, call_ns=speed) for pace, speed in zip(paces, speeds, strict=True)])
        if all(profile[0] <= speed * SETTLED_WITHIN for profile, speed in zip(profiles, speeds, strict=True)):
            # A large working set may look flat only because a neighbour keeps it out of the cache for now.
            return Plan(paces, parallel, refill_ns=span if data_kilobytes > LARGE_KILOBYTES else 0)
        alone = [median(map(_settled, own)) for own in runs]
        together = min(together, _cost_of_sharing(pilots, paces, alone, span, parallel))
        if together <= SHARING_WITHIN:
            return Plan(paces, parallel, refill_ns=span)
    slowest = max(pace.slice_ns for pace in paces)
    return Plan(paces, parallel, min(MAX_SLICES, max(2, round(span / 3 / slowest))), max(span, 2 * slowest))


def _probe(pilot: Pilot, pace: Pace, steps: int, span: float, parallel: bool) -> list[float]:
    """The time a call, step by step, of one subject alone. The first step is one slice."""
    calls, warm = pace.calls, pace.warm
    profile = []
    for _ in range(steps):
        profile.append(pilot.run(warm, calls).duration(parallel) / calls)
        calls, warm = max(pace.calls, round(span / steps / profile[-1])), 0
    return profile


def _settled(profile: Sequence[float]) -> float:
    return sorted(profile)[len(profile) // 4]


def _cost_of_sharing(
    pilots: Sequence[Pilot], paces: Sequence[Pace], alone: Sequence[float], span: float, parallel: bool
) -> float:
    """How much slower than alone the subjects are in short turns, at their best."""
    costs: list[float] = []
    spent = 0.0
    while len(costs) < 4 or spent < span:
        durations = [
            pilot.run(pace.warm, pace.calls).duration(parallel)
            for pilot, pace in zip(pilots, paces, strict=True)
        ]
        costs.append(
            max(each / pace.calls / own for each, pace, own in zip(durations, paces, alone, strict=True))
        )
        spent += sum(durations)
    return _settled(costs)


def _in_step(paces: Sequence[Pace]) -> list[Pace]:
    """Equal counts keep periodic work, such as collections, and cache effects alike for all subjects."""
    fastest, slowest = (pick(pace.call_ns for pace in paces) for pick in (min, max))
    shortest, longest = SHARED_SLICE_NS
    shared = max(round(SLICE_NS / slowest), math.ceil(shortest / fastest))
    if shared == 1 or shared * slowest <= longest:
        return [replace(pace, calls=shared) for pace in paces]
    return [replace(pace, calls=max(1, round(SLICE_NS / pace.call_ns))) for pace in paces]
