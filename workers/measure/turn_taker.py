"""One row's way of taking turns, found by a pilot and kept for all its rounds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from workers.measure.driver import LiveProcess
from workers.measure.plan import MS, Plan, find_pace, make_plan
from workers.measure.schedule import Round
from workers.measure.turns import Turns

MIN_ROUND_NS = 24 * MS
# Most rows settle within this many short rounds. Later ones are long enough to repay their start-up.
SHORT_ROUNDS = 12
# A round takes at most this share of the budget, since intervals need many rounds.
MAX_ROUND_SHARE = 1 / 20


class TurnTaker:
    def __init__(self, pilots: Sequence[LiveProcess], seed: int, budget: float) -> None:
        self._budget = budget
        found = [find_pace(pilot) for pilot in pilots]
        # The CPU time of a pool of processes cannot be read while it lives.
        parallel = any(parallel for _, parallel in found) or any(map(LiveProcess.has_children, pilots))
        kilobytes = max(pilot.status("RssAnon") - pilot.runtime_kilobytes for pilot in pilots)
        with _sharing_the_machine(pilots, parallel):
            self._turns = Turns(make_plan(pilots, [pace for pace, _ in found], parallel, kilobytes), seed)

    @property
    def plan(self) -> Plan:
        return self._turns.plan

    @property
    def crowded(self) -> bool:
        return self._turns.crowding.lasted

    def take_round(self, processes: Sequence[LiveProcess], index: int, start_ns: float) -> Round:
        """A fresh process of each subject, then perhaps a control. `start_ns` is what they cost this row."""
        afresh = self._turns.shorten_if_erratic()
        cycles = self._cycles(start_ns if index >= SHORT_ROUNDS else 0)
        with _sharing_the_machine(processes, self.plan.parallel):
            self._turns.warm_up(processes, cycles)
            for process in processes:
                # The first calls may have started threads.
                process.freeze_between_requests()
            times = self._turns.take(processes, cycles, self._budget * MAX_ROUND_SHARE * 4)
        for process, slices in zip(processes, times, strict=True):
            slices[:] = [call_ns / process.operations_per_call for call_ns in slices]
        subjects = len(self.plan.paces)
        return Round(times[:subjects], times[subjects] if len(times) > subjects else None, afresh=afresh)

    def describe(self) -> str:
        calls = ", ".join(str(pace.calls) for pace in self.plan.paces)
        cores = "all cores" if self.plan.parallel else "one core"
        return f"{self._cycles(0)} turns, each {self.plan.slices} x {calls} calls, on {cores}"

    def _cycles(self, repaying_ns: float) -> int:
        return self._turns.cycles(max(MIN_ROUND_NS, repaying_ns), self._budget * 1e9 * MAX_ROUND_SHARE)


@contextmanager
def _sharing_the_machine(processes: Sequence[LiveProcess], parallel: bool) -> Iterator[None]:
    """Cores differ in their neighbours, so subjects share one, unless they need several."""
    allowed = os.sched_getaffinity(0)
    # The scheduler has already put this thread where there is room.
    core = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
    for process in processes:
        process.freeze_between_requests()
        if not parallel:
            process.pin(core)
    os.sched_setaffinity(0, allowed if parallel else {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
