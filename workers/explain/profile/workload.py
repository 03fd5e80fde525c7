"""A warmed-up benchmark, which a profiler can attach to and then ask to work."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, replace
from operator import add

import psutil

from workers.build.session import Command, Finished, Session
from workers.languages.program import Function, Program
from workers.measure.driver import Driver, Subject, Timing, patience_for
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.tools import TOOLS
from workers.measure.suite_sides import SuiteSides

# Long enough for the driver's own part of a request to vanish.
REQUEST_NS = 10e6
# A cold first call must not pass for a whole request.
WARM_UP_NS = 20e6
# On a busy machine it may take this many times as long to get the work done.
PATIENCE = 6


@dataclass(frozen=True)
class Work:
    calls: int = 0
    # How much of the time asked for it stands for.
    seconds: float = 0
    # Nanoseconds that the calls took, and that they spent on a processor.
    time: float = 0
    busy: float = 0
    # Nanoseconds that a sampler of processor time never sees.
    asleep: float = 0

    def __add__(self, other: "Work") -> "Work":
        return Work(*map(add, astuple(self), astuple(other)))

    @property
    def per_call(self) -> float:
        return max(self.time, 1) / self.calls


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
        command = self._program.profiling_command(function, case, seed)
        return replace(command, env={**command.env, **self._env})

    def outputs_command(self, function: Function, cases: range, seed: int) -> Command:
        return self._program.outputs_command(function, cases, seed)


@contextmanager
def snippet_workload(
    subject: Subject, seed: int, budget: float, env: Mapping[str, str]
) -> Iterator[Workload]:
    subject = replace(subject, program=_ForProfiling(subject.program, env))
    with closing(Driver(subject, seed, patience_for(budget))) as driver:
        driver.await_ready()
        calls, last = _warm_up(driver)

        def time_of(timing: Timing) -> int:
            """Judged by the warm-up, since a profiler's pauses pass for sleep."""
            return timing.wall - timing.waited if last.sleeps else timing.own_cpu

        # Counted in processor time, work leaves out waits for a core and the profiler's own pauses.
        seconds_per_cpu_ns = max(time_of(last), 1) / max(last.cpu, 1) / 1e9

        def run(seconds: float) -> Work:
            work = Work()
            for _ in _for_about(PATIENCE * seconds):
                timing = driver.run(0, calls)
                work += Work(
                    calls=calls * subject.function.operations_per_call,
                    seconds=timing.cpu * seconds_per_cpu_ns,
                    time=time_of(timing),
                    busy=timing.cpu,
                    asleep=max(0, timing.wall - timing.waited - timing.cpu) if timing.sleeps else 0,
                )
                if work.seconds >= seconds:
                    break
            return work

        yield Workload(subject.program.session, driver.status("Pid"), run, subject.function.symbol)


def _warm_up(driver: Driver) -> tuple[int, Timing]:
    """How many calls make a request, and the timing of the last."""
    calls, spent = 1, 0
    while True:
        last = driver.run(0, calls)
        took = max(last.wall - last.waited, 1)
        spent += took
        if (took >= REQUEST_NS / 2 and spent >= WARM_UP_NS) or calls >= 2**40:
            return calls, last
        calls = max(1, int(calls * min(10, REQUEST_NS / took)))


@contextmanager
def suite_workload(sides: SuiteSides, arm: int) -> Iterator[Workload]:
    def run(seconds: float) -> Work:
        walls = [_run_suite(sides, arm).exit.wall for _ in _for_about(seconds)]
        return Work(len(walls), sum(walls) / 1e9, sum(walls))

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
