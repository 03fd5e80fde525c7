"""How long a tool runs each of its benchmarks, and which of them share a process."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from workers.measure.comparison import MIN_STEADY_TURNS
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.runs import Run
from workers.measure.suite.tally import Tally
from workers.measure.turns import MIN_CALLS

# A batch takes this many times the tool's start-up. Short batches keep the sides of a row close in time.
START_UPS_A_BATCH = 4
MAX_BATCH_NAMES = 100
# Tools spend about as long finding an iteration count as they do measuring.
TOOL_OVERHEAD = 2
# Most repetitions this short escape an interruption, so those that meet one can be set aside.
REPETITION_SECONDS = (0.00025, 0.01)
REPETITIONS = MIN_STEADY_TURNS
COLD = 1.1
# A slow spell of the machine looks like a cold start, so after this many rounds short runs are tried again.
RETRY_SHORT = (8, 24)
CUT_SHORT = 1 / 3
STRAY_SLEEPS = 1 / 8

# The runs of each arm, then in some rounds further runs of the first.
Runs = Sequence[Sequence[Run]]


@dataclass
class Benchmark:
    """What the tool runs as one, with a tally for each of its metrics."""

    names: tuple[str, ...]
    tallies: list[Tally]
    # How long one repetition takes to make enough calls.
    calling_seconds: float
    repetitions: int
    # How long the first run measured it.
    first_seconds: float
    _warming_seconds: float = 0
    _long_enough: bool = False
    _kept_rounds: int = 0
    _computing_rounds: int = 0
    _sleeping_rounds: int = 0
    _sleeps: bool = False

    @property
    def seconds(self) -> float:
        """How long the tool should measure it in one repetition."""
        return max(self.calling_seconds, self._warming_seconds)

    def record(self, runs: Runs, on_cpu: Runs | None, repeated: bool, arms: int) -> None:
        """Adds a round, unless it is not to be trusted. `on_cpu` is given if none of the runs slept."""
        if on_cpu:
            self._computing_rounds += 1
        elif repeated and not self._sleeps:
            # Now and then the file system makes a tool wait. Only a habit is the benchmark's own.
            self._sleeping_rounds += 1
            self._sleeps = self._sleeping_rounds > 1 + STRAY_SLEEPS * self._computing_rounds
            if not self._sleeps:
                return
        runs = on_cpu if on_cpu and not self._sleeps else runs
        if repeated and self._lengthen(runs):
            return
        reported = [[run.series for run in turns] for turns in runs]
        for tally in self.tallies:
            tally.add(reported[:arms], reported[arms] if len(runs) > arms else (), repeated)
        self._kept_rounds += 1
        if self._kept_rounds in RETRY_SHORT and self._warming_seconds:
            self._warming_seconds, self._long_enough = 0, False

    def _lengthen(self, runs: Runs) -> bool:
        """Whether these repetitions were too short, so that the next get twice as long."""
        seconds, counted = self.seconds, list(self._typical_calls(runs))
        # A slow or interrupted first call makes the tool settle on so few calls that it times its own clock.
        cut_short = any(call_ns * calls < CUT_SHORT * seconds * 1e9 for _, call_ns, calls in counted)
        if cut_short and 2 * seconds <= REPETITION_SECONDS[1]:
            self.calling_seconds = 2 * seconds
            return True
        cold = any(call_ns > COLD * first_ns for first_ns, call_ns, _ in counted)
        if cold and not self._long_enough and seconds < self.first_seconds:
            self._warming_seconds = 2 * seconds
            return True
        self._long_enough = True
        return False

    def _typical_calls(self, runs: Runs) -> Iterator[tuple[float, float, int]]:
        """For each run that tells its calls: a call's time in the first run and in this, and their number."""
        for tally in self.tallies:
            for key, arm in tally.subjects:
                for now in (run.series.get(key) for run in runs[arm]):
                    if now and now.calls and (first := tally.first((key, arm))):
                        yield first.means[0], median(now.processes[0]), now.calls


def plan_benchmarks(tallies: Sequence[Tally], command: CommandLine) -> list[Benchmark]:
    """Each gets time for enough calls to warm up and to meet a rare slow path."""
    by_names: dict[tuple[str, ...], list[Tally]] = {}
    for tally in tallies:
        by_names.setdefault(tally.names, []).append(tally)
    shortest, longest = command.tool.seconds
    benchmarks = []
    for names, own in by_names.items():
        times = (mean for tally in own for item in tally.family if item.unit == "ns" for mean in item.means)
        needed = MIN_CALLS * max(times, default=0) / 1e9
        if command.repeats and needed <= shortest and any(tally.pairs for tally in own):
            benchmarks.append(
                Benchmark(names, own, max(needed, REPETITION_SECONDS[0]), REPETITIONS, shortest)
            )
        else:
            benchmarks.append(Benchmark(names, own, min(longest, max(needed, shortest)), 1, shortest))
    return benchmarks


def batches(benchmarks: Sequence[Benchmark], start_up: float) -> Iterator[list[Benchmark]]:
    """The last of a batch needs the longest time, which all of it then gets."""
    batch: list[Benchmark] = []
    for benchmark in sorted(benchmarks, key=lambda each: (each.repetitions, each.seconds)):
        full = len(batch) >= MAX_BATCH_NAMES or cost([*batch, benchmark]) > START_UPS_A_BATCH * start_up
        if batch and (full or benchmark.repetitions != batch[0].repetitions):
            yield batch
            batch = []
        batch.append(benchmark)
    yield batch


def cost(batch: Sequence[Benchmark]) -> float:
    """Seconds for one run, without the start-up."""
    seconds = (TOOL_OVERHEAD - 1 + batch[-1].repetitions) * batch[-1].seconds
    return seconds * sum(len(benchmark.names) for benchmark in batch)
