"""The order and length of the turns within one live round."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median, stdev
from typing import Protocol

from workers.measure.crowding import Crowding
from workers.measure.driver import Timing
from workers.measure.plan import MS, Pace, Plan

MIN_SLICES = 8
# Each process makes at least this many timed calls where it can, to meet a slow path on every 20th.
MIN_CALLS = 24
WARM_UP_NS = 1 * MS
MAX_PHASE_CALLS = 100
# How far the ratio of long turns may stray between rounds, and after how many rounds that is looked at.
ERRATIC = 0.05
ERRATIC_ROUNDS = (3, 30)


class Runner(Protocol):
    def run(self, warm: int, calls: int) -> Timing: ...


class Turns:
    def __init__(self, plan: Plan, seed: int) -> None:
        self.plan = plan
        self._random = random.Random(seed)
        self.crowding = Crowding(plan)
        self._long_rounds: list[list[float]] = []

    def shorten_if_erratic(self) -> bool:
        """Long turns meet different neighbours. Where that drowns the ratio, short ones do less harm."""
        if self.plan.slices == 1 or not ERRATIC_ROUNDS[0] <= len(self._long_rounds) <= ERRATIC_ROUNDS[1]:
            return False
        by_subject = zip(*self._long_rounds, strict=True)
        if all(stdev(ratios) <= max(ERRATIC, abs(median(ratios)) / 4) for ratios in by_subject):
            return False
        self.plan = replace(self.plan, slices=1)
        self.crowding = Crowding(self.plan)
        return True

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
        for _ in range(cycles):
            while self.crowding.worth_waiting:
                untimed = self._cycle(runners)
                spent = sum(slices[0] * self._pace(position).calls for position, slices in enumerate(untimed))
                self.crowding.saw_untimed(untimed, spent)
            cycle = self._cycle(runners)
            self.crowding.saw_timed(cycle)
            for own, slices in zip(times, cycle, strict=True):
                own += slices
            if time.monotonic() > deadline:
                break
        self.crowding.end_round(times)
        if self.plan.slices > 1:
            means = [fmean(own) for own in times[: len(self.plan.paces)]]
            self._long_rounds.append([math.log(mean / means[0]) for mean in means])
        return times

    def _cycle(self, runners: Sequence[Runner]) -> list[list[float]]:
        order = self._random.sample(range(len(runners)), len(runners))
        turns = {
            position: self._turn(runners[position], position % len(self.plan.paces)) for position in order
        }
        return [turns[position] for position in range(len(runners))]

    def _turn(self, runner: Runner, subject: int) -> list[float]:
        plan, pace = self.plan, self.plan.paces[subject]
        spent = 0.0
        while plan.slices > 1 and spent < plan.refill_ns:
            duration = runner.run(0, pace.calls).duration(plan.parallel)
            spent += duration
            if self.crowding.refilled(subject, duration / pace.calls):
                break
        return [
            runner.run(pace.warm, pace.calls).duration(plan.parallel) / pace.calls for _ in range(plan.slices)
        ]

    def _pace(self, position: int) -> Pace:
        return self.plan.paces[position % len(self.plan.paces)]
