"""The length of short repetitions, with a simulated tool."""

import pytest

from workers.formats.series import series
from workers.measure.suite.benchmarks import REPETITION_SECONDS, REPETITIONS, plan_benchmarks
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.runs import Run
from workers.measure.suite.tally import Tally
from workers.measure.suite.tools import TOOLS

SHORTEST = REPETITION_SECONDS[0]
WARM_NS = 1000


def reported(call_ns, seconds, repetitions):
    item = series("b", {}, "ns", [[call_ns] * repetitions], calls=round(seconds * 1e9 / call_ns))
    return {item.key: item}


def measured(call_ns, rounds=40):
    """The length of each round's repetitions, and the times that were kept."""
    first = reported(WARM_NS, 0.002, 1)
    tally = Tally(list(first.values()), [first, first])
    (benchmark,) = plan_benchmarks([tally], CommandLine("./bench {filter}", TOOLS["google-benchmark"]))
    lengths = []
    for index in range(rounds):
        lengths.append(seconds := benchmark.seconds)
        runs = [[Run(reported(call_ns(index, seconds), seconds, REPETITIONS), seconds)]] * 2
        benchmark.record(runs, runs, True, 2)
    return lengths, [taken.turns[0][0] for taken in tally.pooled.rounds]


def test_a_slow_spell_of_the_machine_lengthens_nothing_that_has_run_warm():
    lengths, kept = measured(lambda index, _: WARM_NS * (1.3 if 2 <= index < 12 else 1))
    assert set(lengths) == {SHORTEST} and len(kept) == 40


@pytest.mark.parametrize(("spell", "short_again"), [(2, 10), (6, 11), (20, 30)])
def test_repetitions_are_short_again_after_a_slow_spell_at_the_start(spell, short_again):
    lengths, _ = measured(lambda index, _: WARM_NS * (1.3 if index < spell else 1))
    assert max(lengths) > SHORTEST and set(lengths[short_again:]) == {SHORTEST}


def test_a_benchmark_that_needs_time_to_warm_up_is_never_timed_cold():
    _, kept = measured(lambda _, seconds: WARM_NS * (1 if seconds >= 0.001 else 2))
    assert set(kept) == {WARM_NS} and len(kept) >= 34
