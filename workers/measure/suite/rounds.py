"""Interleaved rounds of a tool, in batches of the benchmarks that are still undecided."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from workers.measure.comparison import MIN_STEADY_TURNS
from workers.measure.schedule import has_control
from workers.measure.stopping import Rule
from workers.measure.suite.benchmarks import Benchmark, Runs, batches, cost, plan_benchmarks
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.runs import Run
from workers.measure.suite.tally import Tally, attempt_deadlines, round_progress

# Rounds get several turns if the budget still allows this many of them, or to repay linking.
ROUNDS_WANTED = 24
IDLE_RUNS = 5
NO_BENCHMARK = "benchbot-wants-none"


@dataclass
class Rounds:
    command: CommandLine
    # Given the arm, the flags and the round.
    run: Callable[[int, Sequence[str], int], Run]
    start_round: Callable[[int], None]
    report: Callable[[str], None]
    arms: int
    rule: Rule
    # The flags that the first runs selected with.
    narrowing: Sequence[str] = ()
    # About how long `start_round` takes.
    relinking: float = 0.0
    clock: Callable[[], float] = time.monotonic
    filtering: bool = False
    out_of_time: bool = False
    _start_up: float = 0.0
    _idle_sleeps: float = -1
    _turns: int = 1
    _index: int = 0

    def measure(self, tallies: Sequence[Tally], first_runs: Sequence[Run], attempts: int, cap: float) -> None:
        end = self.clock() + cap
        benchmarks = plan_benchmarks(tallies, self.command)
        self._plan(benchmarks, first_runs, cap / attempts)
        for deadline in attempt_deadlines(tallies, self.rule, attempts, end, self.clock):
            undecided = benchmarks
            while undecided and self._round(benchmarks, undecided, deadline):
                candidates = undecided if self.filtering else benchmarks
                undecided = [each for each in candidates if not self._finished(each)]

    def _finished(self, benchmark: Benchmark) -> bool:
        return all(tally.finished(self.rule) for tally in benchmark.tallies)

    def _plan(self, benchmarks: Sequence[Benchmark], first_runs: Sequence[Run], cap: float) -> None:
        """Try the tool's filter on one benchmark, which also shows what starting the tool costs."""
        whole = min(run.seconds for run in first_runs)
        select, probed = self.command.tool.select, min(benchmarks, key=lambda each: each.seconds)
        key, arm = probed.tallies[0].subjects[0]
        everything = first_runs[arm].series
        if select and self.command.takes_flags and len({item.own_name for item in everything.values()}) > 1:
            flags = self.command.pace(probed.seconds, probed.repetitions)
            probe = self.run(arm, [*flags, *select(probed.names)], 0)
            self.filtering = key in probe.series and len(probe.series) < len(everything)
            self._start_up = probe.seconds
        if select and any(item.cpu for item in everything.values()):
            self._count_idle_sleeps([*self.command.pace(probed.seconds), *select([NO_BENCHMARK])])
        if self.filtering:
            whole = sum(self._start_up + cost(batch) for batch in batches(benchmarks, self._start_up))
        allowed = min(cap, self.rule.budget * len(benchmarks) * max(1, self.arms - 1))
        if whole * self.arms * MIN_STEADY_TURNS <= max(allowed / ROUNDS_WANTED, 2 * self.relinking):
            self._turns = MIN_STEADY_TURNS

    def _count_idle_sleeps(self, flags: Sequence[str]) -> None:
        """How often the tool sleeps when it runs no benchmark, if it can be told to."""
        sleeps = []
        for _ in range(IDLE_RUNS):
            run = self.run(0, flags, 0)
            if run.series:
                return
            sleeps.append(run.sleeps)
        self._idle_sleeps = median(sleeps)

    def _round(self, everything: list[Benchmark], undecided: list[Benchmark], deadline: float) -> bool:
        """False once the time is up."""
        index, began = self._index, self.clock()
        self._index += 1
        self.report(round_progress(index, len(undecided), len(everything)))
        self.start_round(index)
        _charge(undecided, self.clock() - began)
        planned = list(batches(undecided, self._start_up)) if self.filtering else [everything]
        # Repetitions need no further turns, except to repay linking.
        turn = self.arms * sum(self._start_up + cost(batch) for batch in planned)
        repaying = max(1, min(MIN_STEADY_TURNS, int(self.relinking / turn / 4)))
        for batch in random.sample(planned, len(planned)):
            began = self.clock()
            repetitions = min(benchmark.repetitions for benchmark in batch)
            turns = repaying if repetitions > 1 else self._turns
            runs = self._take_turns(self._flags(batch, repetitions), turns, index, deadline)
            if runs is None:
                self.out_of_time = True
                return False
            _charge(batch if self.filtering else undecided, self.clock() - began)
            if self.filtering and any(_passed_over(benchmark, runs) for benchmark in batch):
                # The filter does not know a name as the results spell it, so go on without one.
                self.filtering = False
                break
            on_cpu = self._on_cpu(runs)
            for benchmark in batch:
                benchmark.record(runs, on_cpu, repetitions > 1, self.arms)
        return True

    def _flags(self, batch: Sequence[Benchmark], repetitions: int) -> list[str]:
        select, seconds = self.command.tool.select, [benchmark.seconds for benchmark in batch]
        if self.filtering and select:
            names = list(dict.fromkeys(name for benchmark in batch for name in benchmark.names))
            return [*self.command.pace(max(seconds), repetitions), *select(names)]
        each = max(seconds) if repetitions > 1 else max(median(seconds), self.command.tool.seconds[0])
        return [*self.command.pace(each, repetitions), *self.narrowing]

    def _take_turns(self, flags: Sequence[str], turns: int, index: int, deadline: float) -> Runs | None:
        arms = [*range(self.arms), *[0] * has_control(index)]
        runs: list[list[Run]] = [[] for _ in arms]
        for _ in range(turns):
            for position in random.sample(range(len(arms)), len(arms)):
                if self.clock() > deadline:
                    return None
                run = self.run(arms[position], flags, index)
                # An arm that has none of the batch's benchmarks rightly reports nothing.
                if run.failure and not self.filtering:
                    raise run.failure
                runs[position].append(run)
        return runs

    def _on_cpu(self, runs: Runs) -> Runs | None:
        """If no run slept more than one with nothing to do, its benchmarks only computed."""
        if any(run.sleeps > self._idle_sleeps for turns in runs for run in turns):
            return None
        return [[run.on_cpu() for run in turns] for turns in runs]


def _charge(benchmarks: Sequence[Benchmark], seconds: float) -> None:
    for benchmark in benchmarks:
        for tally in benchmark.tallies:
            tally.charge(seconds / len(benchmarks))


def _passed_over(benchmark: Benchmark, runs: Runs) -> bool:
    """Whether a run that went well left out a benchmark, as opposed to failing it."""
    return any(
        wanted not in run.series and not run.bad_exit and all(key[0] != wanted[0] for key in run.series)
        for tally in benchmark.tallies
        for wanted, arm in tally.subjects
        for run in runs[arm]
    )
