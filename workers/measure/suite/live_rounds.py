"""Rounds of a pytest-benchmark suite in live pairs. One process of each side serves every undecided test."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from workers.build.parallel import in_parallel
from workers.build.workspace import Workspace
from workers.languages.python.plugin import install_driver
from workers.measure.driver import ProcessFailedError, patience_for
from workers.measure.schedule import CONTROL_EVERY, has_control
from workers.measure.stopping import Rule
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.pytest_process import PytestProcess
from workers.measure.suite.runs import Run
from workers.measure.suite.tally import Tally, attempt_deadlines, round_progress
from workers.measure.suite_sides import SuiteSides
from workers.measure.turn_taker import TurnTaker

# The pilot comes before round 0, and has a control process so that its checkout gets its bytecode too.
PILOT = -CONTROL_EVERY
MEMORY_SHARE = 0.75


def may_take_turns(
    workspace: Workspace, sides: SuiteSides, command: CommandLine, first_runs: Sequence[Run]
) -> bool:
    peaks = [run.peak for run in first_runs]
    if not command.takes_turns or len(peaks) < 2:
        return False
    # A GPU would go on working into the next turn, and the control's copy is not linked again.
    if sides.suite.gpu or (sides.layouts and sides.layouts.varied):
        return False
    return sum(peaks) + peaks[0] < MEMORY_SHARE * workspace.site.limits.memory_bytes


class LiveRounds:
    def __init__(self, workspace: Workspace, sides: SuiteSides, command: CommandLine, rule: Rule) -> None:
        install_driver(sides.inputs)
        self.out_of_time = False
        self.given_up: set[Tally] = set()
        self._workspace = workspace
        self._sides = sides
        self._rule = rule
        pace = command.pace(command.tool.seconds[0])
        self._script, self._env = command.render(pace, str(sides.shared / "unread.json"))
        self._takers: dict[Tally, TurnTaker] = {}

    def measure(self, tallies: Sequence[Tally], attempts: int, cap: float) -> list[Tally]:
        """Returns the tallies that it leaves to the tool's own timing, with their share of `cap` unspent."""
        arms, began = len(self._sides.copies), time.monotonic()
        self._workspace.report(f"{self._sides.name}, pilot")
        untried = [tally for tally in tallies if len(tally.subjects) == arms]
        while untried and time.monotonic() < began + cap / 2:
            self._round(untried, PILOT, began + cap / 2)
            untried = [tally for tally in untried if tally not in self._takers and tally not in self.given_up]
        share = (began + cap - time.monotonic()) * len(self._takers) / len(tallies)
        index = 0
        for deadline in attempt_deadlines(list(self._takers), self._rule, attempts, time.monotonic() + share):
            while undecided := [tally for tally in self._takers if not tally.finished(self._rule)]:
                if time.monotonic() > deadline:
                    self.out_of_time = True
                    break
                self._workspace.report(round_progress(index, len(undecided), len(tallies)))
                self._round(undecided, index, deadline)
                index += 1
        for tally, taker in self._takers.items():
            self._workspace.log.write(
                f"{tally.names[0]}: {len(tally.pooled.rounds)} rounds of {taker.describe()}"
            )
            if tally.pooled.rounds and taker.crowded:
                self._workspace.note("measure.crowded", name=tally.names[0])
        return [tally for tally in tallies if tally not in self._takers]

    def _round(self, tallies: Sequence[Tally], index: int, deadline: float) -> None:
        began, suspects = time.monotonic(), tallies
        with self._started(index) as processes:
            try:
                for process in processes:
                    process.await_ready()
                start_up = (time.monotonic() - began) / len(tallies)
                for tally, following in zip(tallies, [*tallies[1:], None], strict=True):
                    suspects = [tally]
                    self._time(tally, following, processes, index, start_up)
                    if time.monotonic() > deadline:
                        break
            except ProcessFailedError as failure:
                self._workspace.log.write(f"{failure.message}\n{failure.excerpt}")
                for tally in suspects:
                    self._give_up(tally)

    def _time(
        self,
        tally: Tally,
        following: Tally | None,
        processes: Sequence[PytestProcess],
        index: int,
        start_up: float,
    ) -> None:
        began, names = time.monotonic(), (tally.names[0], following.names[0] if following else None)
        entered = in_parallel(lambda process: process.enter(*names), processes)
        if not all(entered):
            self._give_up(tally)
        elif index == PILOT:
            pilots = processes[: len(tally.subjects)]
            self._takers[tally] = TurnTaker(pilots, self._sides.seed_of(index), self._rule.budget)
        else:
            paid_ns = (start_up + time.monotonic() - began) * 1e9
            tally.add_round(self._takers[tally].take_round(processes, index, paid_ns))
        in_parallel(PytestProcess.leave, (each for each, ok in zip(processes, entered, strict=True) if ok))
        if index != PILOT and tally in self._takers:
            tally.charge(start_up + time.monotonic() - began)

    def _give_up(self, tally: Tally) -> None:
        self._workspace.log.write(f"{tally.names[0]} cannot take turns, so pytest-benchmark times it.")
        self._takers.pop(tally, None)
        self.given_up.add(tally)
        tally.forget_rounds()

    @contextmanager
    def _started(self, index: int) -> Iterator[list[PytestProcess]]:
        sides, patience = self._sides, patience_for(self._rule.budget)
        copies = [*sides.copies, *([sides.control_copy] if has_control(index) else [])]
        with ExitStack() as held:
            started = {}
            # Whoever starts first gets other physical pages, so no arm may always be first.
            for position, copy in random.sample(list(enumerate(copies)), len(copies)):
                command = sides.command(copy, self._script, index, self._env)
                process = PytestProcess(copy, command, sides.inputs, sides.seed_of(index), patience)
                started[position] = held.enter_context(closing(process))
            processes = [started[position] for position in range(len(copies))]
            yield processes
            in_parallel(PytestProcess.finish, processes)
