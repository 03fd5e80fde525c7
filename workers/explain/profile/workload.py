"""A warmed-up benchmark, which a profiler can attach to and then ask to work."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import psutil

from workers.build.session import Command, Finished, Session
from workers.languages.program import Function, Program
from workers.measure.driver import Driver, Subject, patience_for
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.tools import TOOLS
from workers.measure.suite_sides import SuiteSides

# Long enough for the driver's own part of a request to vanish.
REQUEST_NS = 50e6
# On a busy machine it may take this many times as long to get the work done.
PATIENCE = 6


@dataclass(frozen=True)
class Work:
    calls: int
    # Time asleep for each unit of time on a processor. A sampler of processor time never sees it.
    asleep: float = 0


@dataclass(frozen=True)
class Workload:
    session: Session
    pid: int
    # Works for about so many seconds.
    run: Callable[[float], Work]
    # The benchmark's function. None for a suite, whose commands are children of `pid`.
    root: str | None


class _ForProfiling(Program):
    """The same driver, with its symbols and whatever variables the profiler needs."""

    def __init__(self, program: Program, env: Mapping[str, str]) -> None:
        self.side, self.session = program.side, program.session
        self._program = program
        self._env = env

    def timing_command(self, function: Function, case: int, seed: int) -> Command:
        command = self._program.timing_command(function, case, seed)
        # A shuffled binary is stripped.
        argv = [self._program.binaries[0], *command.argv[1:]] if self._program.varies_layout else command.argv
        return replace(command, argv=argv, env={**command.env, **self._env})

    def outputs_command(self, function: Function, cases: range, seed: int) -> Command:
        return self._program.outputs_command(function, cases, seed)


@contextmanager
def snippet_workload(
    subject: Subject, seed: int, budget: float, env: Mapping[str, str]
) -> Iterator[Workload]:
    subject = replace(subject, program=_ForProfiling(subject.program, env))
    with closing(Driver(subject, seed, patience_for(budget))) as driver:
        driver.await_ready()
        calls = 1
        while (last := driver.run(0, calls)).wall < REQUEST_NS / 2 and calls < 2**40:
            calls = int(calls * min(10, REQUEST_NS / max(last.wall, 1)))
        # Counted in processor time, work leaves out waits for a core and the profiler's own pauses.
        seconds_per_cpu_ns = max(last.wall - last.waited, 1) / max(last.cpu, 1) / 1e9

        def run(seconds: float) -> Work:
            timings, worked = [], 0.0
            for _ in _for_about(PATIENCE * seconds):
                timings.append(driver.run(0, calls))
                worked += timings[-1].cpu * seconds_per_cpu_ns
                if worked >= seconds:
                    break
            asleep = sum(max(0, each.wall - each.waited - each.cpu) for each in timings if each.sleeps)
            busy = max(1, sum(each.cpu for each in timings))
            return Work(len(timings) * calls * subject.function.operations_per_call, asleep / busy)

        yield Workload(subject.program.session, driver.status("Pid"), run, subject.function.symbol)


@contextmanager
def suite_workload(sides: SuiteSides, arm: int) -> Iterator[Workload]:
    def run(seconds: float) -> Work:
        return Work(len([_run_suite(sides, arm) for _ in _for_about(seconds)]))

    session = sides.copies[arm].session
    yield Workload(session, _launcher(session), run, None)


def _run_suite(sides: SuiteSides, arm: int) -> Finished:
    if not sides.suite.format:
        return sides.run(arm, sides.suite.run)
    line = CommandLine(sides.suite.run, TOOLS[sides.suite.format])
    out = sides.shared / f"profiled-{time.monotonic_ns()}{line.tool.suffix or ''}"
    script, env = line.render([], str(out))
    return sides.attempt(arm, script, env=env)


def _for_about(seconds: float) -> Iterator[None]:
    """At least once."""
    end = time.monotonic() + seconds
    yield
    while time.monotonic() < end:
        yield


def _launcher(session: Session) -> int:
    """The process that starts the session's commands: the first that is not bubblewrap's own."""
    process = psutil.Process(session.pid)
    while process.name() == "bwrap":
        process = min(process.children(), key=lambda child: (child.create_time(), child.pid))
    return process.pid
