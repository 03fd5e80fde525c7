"""Live rounds: fresh processes of every subject, alive together, taking short turns in random order."""

import math
import os
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from workers.build.parallel import in_parallel
from workers.measure.driver import Driver, Subject, patience_for
from workers.measure.plan import MS, Pace, allow_for_caches, find_pace
from workers.measure.schedule import Round, has_control
from workers.model.results import Memory

MIN_ROUND_NS = 24 * MS
# Most rows settle within this many short rounds. Later ones are long enough to repay their start-up.
SHORT_ROUNDS = 12
MIN_TURNS = 8
# Each process makes at least this many timed calls where it can, to meet a slow path on every 20th.
MIN_CALLS = 24
# A round takes at most this share of the budget, since intervals need many rounds.
MAX_ROUND_SHARE = 1 / 20
WARM_UP_NS = 1 * MS
MAX_PHASE_CALLS = 100
ALLOCATION_NS = 50 * MS


class LiveSampler:
    """Rounds of the same index share a seed, and so a layout, across the rows of a job."""

    def __init__(self, subjects: Sequence[Subject], seed: int, budget: float) -> None:
        self._subjects = subjects
        self._seed = seed
        self._budget_ns = budget * 1e9
        self._patience = patience_for(budget)
        self._random = random.Random(seed)
        self._started: dict[int, list[Driver]] = {}
        self._open = ExitStack()
        self._start_ns = 0.0
        self.memory: list[Memory] = []
        self.parallel = False
        self.paces: list[Pace] = []

    def pilot(self) -> None:
        (drivers,) = self._start([self._subjects], [self._seed])
        with self._open:
            found = []
            for driver in drivers:
                found.append(find_pace(driver))
                driver.freeze_between_requests()
            self.parallel = any(parallel for _, parallel in found)
            with self._on_one_core(drivers):
                self.paces = allow_for_caches(drivers, [pace for pace, _ in found], self.parallel)
            self.memory = [_memory(driver, pace) for driver, pace in zip(drivers, self.paces, strict=True)]

    def sample(self, index: int) -> Round:
        if index not in self._started:
            self._start_rounds(index)
        drivers = self._started.pop(index)
        paces = [*self.paces, self.paces[0]][: len(drivers)]
        turns = self._turns(index)
        times: list[list[float]] = [[] for _ in drivers]
        order = list(range(len(drivers)))
        with self._on_one_core(drivers):
            self._warm_up(drivers, paces, turns)
            for _ in range(turns):
                self._random.shuffle(order)
                for position in order:
                    driver, pace = drivers[position], paces[position]
                    duration = driver.run(pace.warm, pace.calls).duration(self.parallel)
                    times[position].append(
                        duration / pace.calls / driver.subject.function.operations_per_call
                    )
        for driver in drivers:
            driver.close()
        if not self._started:
            self._open.close()
        return Round(times[: len(self._subjects)], times[-1] if has_control(index) else None)

    def describe(self) -> str:
        turns = ", ".join(f"{pace.warm} + {pace.calls}" for pace in self.paces)
        return f"{self._turns(0)} turns of {turns} calls, on {'all cores' if self.parallel else 'one core'}"

    def close(self) -> None:
        self._open.close()

    def _start_rounds(self, first: int) -> None:
        indexes = range(first, first + self._subjects[0].program.rounds_started_together)
        rosters = [[*self._subjects, *self._subjects[: has_control(index)]] for index in indexes]
        started = self._start(rosters, [self._seed + index for index in indexes])
        for drivers in started:
            for driver in drivers:
                driver.freeze_between_requests()
        self._started = dict(zip(indexes, started, strict=True))

    def _start(self, rosters: Sequence[Sequence[Subject]], seeds: Sequence[int]) -> list[list[Driver]]:
        began = time.perf_counter_ns()

        def start(job: tuple[int, int]) -> tuple[tuple[int, int], Driver]:
            driver = Driver(rosters[job[0]][job[1]], seeds[job[0]], self._patience)
            self._open.callback(driver.close)
            return job, driver

        jobs = [
            (number, position) for number, roster in enumerate(rosters) for position in range(len(roster))
        ]
        # Whoever starts first gets other physical pages, so no arm may always be first.
        self._random.shuffle(jobs)
        drivers = dict(in_parallel(start, jobs))
        for job in sorted(drivers):
            drivers[job].await_ready()
        self._start_ns = (time.perf_counter_ns() - began) / len(rosters)
        return [[drivers[number, at] for at in range(len(roster))] for number, roster in enumerate(rosters)]

    def _turns(self, index: int) -> int:
        round_ns = max(MIN_ROUND_NS, self._start_ns if index >= SHORT_ROUNDS else 0)
        cycle_ns = sum(pace.turn_ns for pace in self.paces)
        fewest_calls = min(pace.calls for pace in self.paces)
        wanted = max(MIN_TURNS, MIN_CALLS / fewest_calls, round_ns / cycle_ns)
        return max(1, math.ceil(min(wanted, self._budget_ns * MAX_ROUND_SHARE // cycle_ns)))

    def _warm_up(self, drivers: Sequence[Driver], paces: Sequence[Pace], turns: int) -> None:
        # A random number of calls, so that periodic work is not always just missed or just caught.
        phase = self._random.random()
        order = self._random.sample(list(zip(drivers, paces, strict=True)), len(drivers))
        for driver, pace in order:
            if not pace.starts_warm:
                extra = int(phase * min(turns * pace.calls * 5 // 6, MAX_PHASE_CALLS))
                driver.run(max(1, pace.warm, round(WARM_UP_NS / paces[0].turn_ns * pace.calls)) + extra, 0)
                driver.freeze_between_requests()
        # Whoever warmed up first has gone cold again meanwhile.
        for driver, pace in order if turns >= MIN_TURNS else ():
            driver.run(pace.calls, 0)

    @contextmanager
    def _on_one_core(self, drivers: Sequence[Driver]) -> Iterator[None]:
        """Cores differ in their neighbours, so subjects share one, unless they need several."""
        allowed = os.sched_getaffinity(0)
        if not self.parallel:
            # The scheduler has already put this thread where there is room.
            core = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
            os.sched_setaffinity(0, {core})
            for driver in drivers:
                driver.pin(core)
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)


def _memory(driver: Driver, pace: Pace) -> Memory:
    peak = driver.status("VmHWM") * 1024 or None
    if not driver.subject.program.tells_allocation:
        return Memory(peak_bytes=peak)
    allocated, gen0 = driver.allocation(math.ceil(ALLOCATION_NS / pace.call_ns))
    operations = driver.subject.function.operations_per_call
    return Memory(peak_bytes=peak, allocated_bytes=allocated / operations, gen0_per_1000=gen0 / operations)
