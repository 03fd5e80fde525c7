"""Live rounds: fresh processes of every subject, alive together, taking short turns."""

import math
import random
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from workers.build.parallel import in_parallel
from workers.measure.driver import Driver, Subject, patience_for
from workers.measure.plan import MS, Pace
from workers.measure.schedule import Round, has_control
from workers.measure.turn_taker import TurnTaker
from workers.model.results import Memory

MAX_BATCH_SHARE = 1 / 3
ALLOCATION_NS = 50 * MS


class LiveSampler:
    """Rounds of the same index share a seed, and so a layout, across the rows of a job."""

    def __init__(self, subjects: Sequence[Subject], seed: int, budget: float) -> None:
        self._subjects = subjects
        self._seed = seed
        self._budget = budget
        self._started: dict[int, list[Driver]] = {}
        self._open = ExitStack()
        self._start_ns = 0.0
        self.memory: list[Memory] = []

    def pilot(self) -> None:
        """Call it once, before the first round."""
        with self._open:
            (drivers,) = self._start([self._subjects], [self._seed])
            # Where starting is slow work and not a wait, a batch would use up the budget before a round.
            affordable = int(self._budget * 1e9 * MAX_BATCH_SHARE / self._start_ns)
            self._together = max(1, min(self._subjects[0].program.rounds_started_together, affordable))
            self.taker = TurnTaker(drivers, self._seed, self._budget)
            self.memory = list(map(_memory, drivers, self.taker.plan.paces))

    def sample(self, index: int) -> Round:
        if index not in self._started:
            indexes = range(index, index + self._together)
            rosters = [[*self._subjects, *self._subjects[: has_control(each)]] for each in indexes]
            self._started = dict(
                zip(indexes, self._start(rosters, [self._seed + i for i in indexes]), strict=True)
            )
        drivers = self._started.pop(index)
        taken = self.taker.take_round(drivers, index, self._start_ns)
        for driver in drivers:
            driver.close()
        return replace(taken, next_started=bool(self._started))

    def close(self) -> None:
        self._open.close()

    def _start(self, rosters: Sequence[Sequence[Subject]], seeds: Sequence[int]) -> list[list[Driver]]:
        self._open.close()
        began = time.perf_counter_ns()

        def start(job: tuple[int, int]) -> tuple[tuple[int, int], Driver]:
            driver = Driver(rosters[job[0]][job[1]], seeds[job[0]], patience_for(self._budget))
            self._open.callback(driver.close)
            return job, driver

        jobs = [(number, at) for number, roster in enumerate(rosters) for at in range(len(roster))]
        # Whoever starts first gets other physical pages, so no arm may always be first.
        random.shuffle(jobs)
        drivers = dict(in_parallel(start, jobs))
        for driver in drivers.values():
            driver.await_ready()
            driver.freeze_between_requests()
        self._start_ns = (time.perf_counter_ns() - began) / len(rosters)
        return [[drivers[number, at] for at in range(len(roster))] for number, roster in enumerate(rosters)]


def _memory(driver: Driver, pace: Pace) -> Memory:
    peak = driver.status("VmHWM") * 1024 or None
    if not driver.subject.program.tells_allocation:
        return Memory(peak_bytes=peak)
    allocated, gen0 = driver.allocation(math.ceil(ALLOCATION_NS / pace.call_ns))
    operations = driver.subject.function.operations_per_call
    return Memory(peak_bytes=peak, allocated_bytes=allocated / operations, gen0_per_1000=gen0 / operations)
