"""Live rounds: fresh processes of every subject, alive together, taking short turns."""

import math
import os
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from workers.build.parallel import in_parallel
from workers.measure.driver import Driver, Subject, patience_for
from workers.measure.plan import MS, Pace, find_pace, make_plan
from workers.measure.schedule import Round, has_control
from workers.measure.turns import Turns
from workers.model.results import Memory

MIN_ROUND_NS = 24 * MS
# Most rows settle within this many short rounds. Later ones are long enough to repay their start-up.
SHORT_ROUNDS = 12
# A round takes at most this share of the budget, since intervals need many rounds.
MAX_ROUND_SHARE = 1 / 20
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
            found = [find_pace(driver) for driver in drivers]
            # The CPU time of a pool of processes cannot be read while it lives.
            parallel = any(parallel for _, parallel in found) or any(map(Driver.has_children, drivers))
            kilobytes = max(
                each.status("RssAnon") - each.subject.program.runtime_kilobytes for each in drivers
            )
            with _sharing_the_machine(drivers, parallel):
                plan = make_plan(drivers, [pace for pace, _ in found], parallel, kilobytes)
            self._turns = Turns(plan, self._seed)
            self.memory = [_memory(driver, pace) for driver, pace in zip(drivers, plan.paces, strict=True)]

    def sample(self, index: int) -> Round:
        if index not in self._started:
            indexes = range(index, index + self._together)
            rosters = [[*self._subjects, *self._subjects[: has_control(each)]] for each in indexes]
            self._started = dict(
                zip(indexes, self._start(rosters, [self._seed + i for i in indexes]), strict=True)
            )
        drivers = self._started.pop(index)
        afresh = self._turns.shorten_if_erratic()
        cycles = self._cycles(index)
        with _sharing_the_machine(drivers, self._turns.plan.parallel):
            self._turns.warm_up(drivers, cycles)
            for driver in drivers:
                # The first calls may have started threads.
                driver.freeze_between_requests()
            times = self._turns.take(drivers, cycles, self._budget * MAX_ROUND_SHARE * 4)
        for driver, slices in zip(drivers, times, strict=True):
            slices[:] = [call_ns / driver.subject.function.operations_per_call for call_ns in slices]
            driver.close()
        control = times[-1] if has_control(index) else None
        return Round(times[: len(self._subjects)], control, next_started=bool(self._started), afresh=afresh)

    @property
    def crowded(self) -> bool:
        return self._turns.crowding.lasted

    def describe(self) -> str:
        plan = self._turns.plan
        calls = ", ".join(str(pace.calls) for pace in plan.paces)
        cores = "all cores" if plan.parallel else "one core"
        return f"{self._cycles(0)} turns, each {plan.slices} x {calls} calls, on {cores}"

    def close(self) -> None:
        self._open.close()

    def _cycles(self, index: int) -> int:
        wanted_ns = max(MIN_ROUND_NS, self._start_ns if index >= SHORT_ROUNDS else 0)
        return self._turns.cycles(wanted_ns, self._budget * 1e9 * MAX_ROUND_SHARE)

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


@contextmanager
def _sharing_the_machine(drivers: Sequence[Driver], parallel: bool) -> Iterator[None]:
    """Cores differ in their neighbours, so subjects share one, unless they need several."""
    allowed = os.sched_getaffinity(0)
    # The scheduler has already put this thread where there is room.
    core = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
    for driver in drivers:
        driver.freeze_between_requests()
        if not parallel:
            driver.pin(core)
    os.sched_setaffinity(0, allowed if parallel else {core})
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
