"""The order and length of the turns within one live round."""

import math
import random
import time
from collections.abc import Sequence
from statistics import fmean, median
from typing import Protocol

from workers.measure.driver import Timing
from workers.measure.plan import MS, Pace, Plan

MIN_SLICES = 8
# Each process makes at least this many timed calls where it can, to meet a slow path on every 20th.
MIN_CALLS = 24
WARM_UP_NS = 1 * MS
MAX_PHASE_CALLS = 100
REFILLED_WITHIN = 1.08
# When every subject is this much slower than its best for this many cycles, a neighbour has the cache.
CROWDED = 1.25
CROWDED_CYCLES = 2
MAX_REFILLS_TO_WAIT = 8


class Runner(Protocol):
    def run(self, warm: int, calls: int) -> Timing: ...


class Turns:
    def __init__(self, plan: Plan, seed: int) -> None:
        self.plan = plan
        self._random = random.Random(seed)
        # Each subject's best turn so far, which tells when its caches are full again.
        self._best = [pace.call_ns for pace in plan.paces]
        self._refills_to_wait = float(MAX_REFILLS_TO_WAIT)
        self._round_slowdowns: list[float] = []

    @property
    def crowded(self) -> bool:
        """Whether code that depends on the caches had to be timed well below the speed that it had alone."""
        return self.plan.refill_ns > 0 and fmean(self._round_slowdowns) > CROWDED

    def cycles(self, wanted_ns: float, most_ns: float) -> int:
        """How many turns each subject gets in a round."""
        plan = self.plan
        slices = max(MIN_SLICES, MIN_CALLS / min(pace.calls for pace in plan.paces))
        wanted = max(math.ceil(slices / plan.slices), round(wanted_ns / plan.cycle_ns))
        return max(1, min(wanted, int(most_ns / plan.cycle_ns)))

    def warm_up(self, runners: Sequence[Runner], cycles: int) -> None:
        """`runners` are the subjects' processes, then perhaps one more of the first subject."""
        # A random number of calls, so that periodic work is not always just missed or just caught.
        phase = self._random.random()
        order = self._random.sample(range(len(runners)), len(runners))
        slices = cycles * self.plan.slices
        for position in order:
            if not (pace := self._pace(position)).starts_warm:
                extra = int(phase * min(slices * pace.calls * 5 // 6, MAX_PHASE_CALLS))
                usual = round(WARM_UP_NS / self.plan.paces[0].slice_ns * pace.calls)
                runners[position].run(max(1, usual) + extra, 0)
        # Whoever warmed up first has gone cold again meanwhile.
        for position in order if cycles >= MIN_SLICES else ():
            runners[position].run(self._pace(position).calls, 0)

    def take(self, runners: Sequence[Runner], cycles: int, seconds: float = math.inf) -> list[list[float]]:
        """Nanoseconds a call, by runner and slice. `seconds` bounds a round with slow untimed set-up."""
        deadline = time.monotonic() + seconds
        times: list[list[float]] = [[] for _ in runners]
        short_turns = self.plan.slices == 1
        patience = self.plan.refill_ns * self._refills_to_wait if short_turns else 0
        crowded = CROWDED_CYCLES
        for _ in range(cycles):
            # Only earlier cycles decide whether one is timed, so no call is left out for being slow.
            while crowded >= CROWDED_CYCLES and patience > 0:
                untimed = self._cycle(runners)
                patience -= sum(each[0] * self._pace(position).calls for position, each in enumerate(untimed))
                crowded = crowded if min(self._slowdowns(untimed)) > REFILLED_WITHIN else 0
            cycle = self._cycle(runners)
            crowded = crowded + 1 if min(self._slowdowns(cycle)) > CROWDED else 0
            for own, slices in zip(times, cycle, strict=True):
                own += slices
            if time.monotonic() > deadline:
                break
        # Where the neighbour never leaves, waiting for it is soon given up.
        self._refills_to_wait = min(
            MAX_REFILLS_TO_WAIT,
            self._refills_to_wait * 2 if patience > 0 else max(0.5, self._refills_to_wait / 2),
        )
        for subject, own in enumerate(times[: len(self._best)]):
            # The best is forgotten slowly, so that one lucky round does not make later ones wait in vain.
            self._best[subject] = min(self._best[subject] * 1.02, median(own))
        pairs = zip(times, self.plan.paces, strict=False)
        self._round_slowdowns.append(min(fmean(own) / pace.call_ns for own, pace in pairs))
        return times

    def _cycle(self, runners: Sequence[Runner]) -> list[list[float]]:
        order = self._random.sample(range(len(runners)), len(runners))
        turns = {position: self._turn(runners[position], position % len(self._best)) for position in order}
        return [turns[position] for position in range(len(runners))]

    def _slowdowns(self, cycle: Sequence[Sequence[float]]) -> list[float]:
        return [slices[0] / best for slices, best in zip(cycle, self._best, strict=False)]

    def _turn(self, runner: Runner, subject: int) -> list[float]:
        plan, pace = self.plan, self.plan.paces[subject]
        spent = 0.0
        while plan.slices > 1 and spent < plan.refill_ns:
            duration = runner.run(0, pace.calls).duration(plan.parallel)
            spent += duration
            if duration / pace.calls <= self._best[subject] * REFILLED_WITHIN:
                break
        return [
            runner.run(pace.warm, pace.calls).duration(plan.parallel) / pace.calls for _ in range(plan.slices)
        ]

    def _pace(self, position: int) -> Pace:
        return self.plan.paces[position % len(self.plan.paces)]
