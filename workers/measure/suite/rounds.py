"""Interleaved rounds of a tool, in batches of the benchmarks that are still undecided."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from workers.measure.comparison import MIN_STEADY_TURNS
from workers.measure.schedule import has_control
from workers.measure.stopping import Rule
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.runs import Run
from workers.measure.suite.tally import Tally
from workers.measure.turns import MIN_CALLS

# A batch takes this many times the tool's start-up. Short batches keep the sides of a row close in time.
START_UPS_A_BATCH = 4
MAX_BATCH_NAMES = 100
# Tools spend about as long finding an iteration count as they do measuring.
TOOL_OVERHEAD = 2
# Rounds get several turns if the budget still allows this many of them, or to repay linking.
ROUNDS_WANTED = 24


@dataclass
class Benchmark:
    """What the tool runs as one, with a tally for each of its metrics."""

    names: tuple[str, ...]
    # How long the tool should measure it in one run.
    seconds: float
    tallies: list[Tally] = field(default_factory=list)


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
    clock: Callable[[], float] = time.monotonic
    filtering: bool = False
    out_of_time: bool = False
    _start_up: float = 0.0
    _turns: int = 1
    _index: int = 0

    def measure(self, tallies: Sequence[Tally], first_runs: Sequence[Run], attempts: int, cap: float) -> None:
        end = self.clock() + cap
        benchmarks = self._benchmarks([tally for tally in tallies if tally.subjects])
        self._plan(benchmarks, first_runs, cap / attempts)
        for attempt in range(attempts):
            deadline = self.clock() + (end - self.clock()) / (attempts - attempt)
            undecided = benchmarks
            while undecided and self._round(benchmarks, undecided, deadline):
                candidates = undecided if self.filtering else benchmarks
                undecided = [each for each in candidates if not self._finished(each)]
            for tally in tallies:
                tally.end_attempt(self.rule)
        for tally in tallies:
            if not tally.pooled.rounds:
                tally.add([[run.series] for run in first_runs])

    def _finished(self, benchmark: Benchmark) -> bool:
        return all(tally.finished(self.rule) for tally in benchmark.tallies)

    def _benchmarks(self, tallies: Sequence[Tally]) -> list[Benchmark]:
        """Shortest first. Each gets time for enough calls to warm up and to meet a rare slow path."""
        shortest, longest = self.command.tool.seconds
        found: dict[tuple[str, ...], Benchmark] = {}
        for tally in tallies:
            benchmark = found.setdefault(tally.names, Benchmark(tally.names, shortest))
            benchmark.tallies.append(tally)
            calls = (max(item.means) / 1e9 for item in tally.family if item.unit == "ns" and item.means)
            benchmark.seconds = min(longest, max(benchmark.seconds, MIN_CALLS * max(calls, default=0)))
        return sorted(found.values(), key=lambda benchmark: benchmark.seconds)

    def _plan(self, benchmarks: Sequence[Benchmark], first_runs: Sequence[Run], cap: float) -> None:
        """Try the tool's filter on one benchmark, which also shows what starting the tool costs."""
        whole = min(run.seconds for run in first_runs)
        select, probed = self.command.tool.select, benchmarks[0]
        key, arm = probed.tallies[0].subjects[0]
        everything = first_runs[arm].series
        if select and self.command.takes_flags and len({item.own_name for item in everything.values()}) > 1:
            probe = self.run(arm, [*self.command.pace(probed.seconds), *select(probed.names)], 0)
            self.filtering = key in probe.series and len(probe.series) < len(everything)
            self._start_up = probe.seconds
        if self.filtering:
            whole = sum(self._start_up + _cost(batch) for batch in self._batches(benchmarks))
        allowed = min(cap, self.rule.budget * len(benchmarks) * max(1, self.arms - 1))
        began = self.clock()
        self.start_round(0)
        relinking, turn = self.clock() - began, whole * self.arms
        if turn * MIN_STEADY_TURNS <= max(allowed / ROUNDS_WANTED, 2 * relinking):
            self._turns = MIN_STEADY_TURNS

    def _batches(self, benchmarks: Sequence[Benchmark]) -> Iterator[list[Benchmark]]:
        batch: list[Benchmark] = []
        for benchmark in benchmarks:
            too_long = _cost([*batch, benchmark]) > START_UPS_A_BATCH * self._start_up
            if batch and (too_long or len(batch) >= MAX_BATCH_NAMES):
                yield batch
                batch = []
            batch.append(benchmark)
        yield batch

    def _round(self, everything: list[Benchmark], undecided: list[Benchmark], deadline: float) -> bool:
        """False once the time is up."""
        index, began = self._index, self.clock()
        self._index += 1
        self.report(f"round {index + 1}, {len(undecided)} of {len(everything)} benchmarks undecided")
        if index:
            self.start_round(index)
        _charge(undecided, self.clock() - began)
        batches = list(self._batches(undecided)) if self.filtering else [everything]
        for batch in random.sample(batches, len(batches)):
            began = self.clock()
            runs = self._take_turns(batch, index, deadline)
            if runs is None:
                self.out_of_time = True
                return False
            _charge(batch if self.filtering else undecided, self.clock() - began)
            tallies = [tally for benchmark in batch for tally in benchmark.tallies]
            if self.filtering and any(_passed_over(tally, runs) for tally in tallies):
                # The filter does not know a name as the results spell it, so go on without one.
                self.filtering = False
                break
            reported = [[run.series for run in turns] for turns in runs]
            for tally in tallies:
                tally.add(reported[: self.arms], reported[-1] if has_control(index) else ())
        return True

    def _take_turns(self, batch: list[Benchmark], index: int, deadline: float) -> list[list[Run]] | None:
        select = self.command.tool.select
        flags = [*self.command.pace(median(each.seconds for each in batch)), *self.narrowing]
        if self.filtering and select:
            names = list(dict.fromkeys(name for benchmark in batch for name in benchmark.names))
            flags = [*self.command.pace(batch[-1].seconds), *select(names)]
        arms = [*range(self.arms), *[0] * has_control(index)]
        runs: list[list[Run]] = [[] for _ in arms]
        for _ in range(self._turns):
            for position in random.sample(range(len(arms)), len(arms)):
                if self.clock() > deadline:
                    return None
                run = self.run(arms[position], flags, index)
                # An arm that has none of the batch's benchmarks rightly reports nothing.
                if run.failure and not self.filtering:
                    raise run.failure
                runs[position].append(run)
        return runs


def _cost(batch: Sequence[Benchmark]) -> float:
    return TOOL_OVERHEAD * batch[-1].seconds * sum(len(benchmark.names) for benchmark in batch)


def _charge(benchmarks: Sequence[Benchmark], seconds: float) -> None:
    for benchmark in benchmarks:
        for tally in benchmark.tallies:
            tally.charge(seconds / len(benchmarks))


def _passed_over(tally: Tally, runs: Sequence[Sequence[Run]]) -> bool:
    """Whether a run that went well left out a benchmark, as opposed to failing it."""
    return any(
        wanted not in run.series and not run.bad_exit and all(key[0] != wanted[0] for key in run.series)
        for wanted, arm in tally.subjects
        for run in runs[arm]
    )
