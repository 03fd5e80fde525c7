"""The statistics and the stopping rule together, on a synthetic noisy machine with a fake clock."""

import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from workers.measure.comparison import Comparison
from workers.measure.rows import compared_row
from workers.measure.schedule import Round, has_control, measure, measure_attempts
from workers.measure.stopping import Rule
from workers.model.results import Row
from workers.model.spec import Options

RULE = Rule(threshold=0.01, alpha=0.01, budget=30)


class Machine:
    """Each process has a speed of its own, the machine drifts, and one slice in five is interrupted."""

    def __init__(self, seed, ratio=1.0, slow_share=0.0, process_noise=0.005, round_seconds=0.05):
        self.rng = random.Random(seed)
        self.ratio, self.slow_share, self.process_noise = ratio, slow_share, process_noise
        self.round_seconds = round_seconds
        self.now = 0.0
        self.indexes = []

    def sample(self, index):
        self.now += self.round_seconds
        self.indexes.append(index)
        drift = [self.rng.choice([1, 1, 1.3]) for _ in range(24)]
        turns = [self.process(drift, 1, 0), self.process(drift, self.ratio, self.slow_share)]
        return Round(turns, self.process(drift, 1, 0) if has_control(index) else None)

    def process(self, drift, ratio, slow_share):
        rng = self.rng
        speed = 100 * ratio * math.exp(rng.gauss(0, self.process_noise))
        spikes = [rng.expovariate(10) * (rng.random() < 0.2) + (rng.random() < slow_share) for _ in drift]
        return [
            speed * level * (1 + spike + rng.gauss(0, 0.003))
            for level, spike in zip(drift, spikes, strict=True)
        ]

    def row(self):
        measured = measure(self, [(0, 1)], RULE, clock=lambda: self.now)
        blank = Row(name="work", arm="PR")
        return compared_row(blank, measured.comparisons[0, 1], measured.control, RULE, measured.seconds)


def trials(count, **machine):
    return [Machine(seed, **machine).row() for seed in range(count)]


def test_no_change_is_called_same_and_almost_never_a_change():
    verdicts = Counter(row.verdict for row in trials(300))
    assert verdicts["faster"] + verdicts["slower"] <= 3
    assert verdicts["same"] >= 285


def test_differences_between_processes_are_noise_however_steady_each_process_is():
    verdicts = Counter(row.verdict for row in trials(30, process_noise=0.03))
    assert verdicts["faster"] + verdicts["slower"] == 0


def test_two_percent_is_found_and_covered():
    rows = trials(200, ratio=1.02)
    assert sum(row.verdict == "slower" for row in rows) >= 195
    assert sum(row.low <= 1.02 <= row.high for row in rows) >= 194
    assert all(row.value / row.base == pytest.approx(row.ratio) for row in rows)


@pytest.mark.parametrize(("share", "needed"), [(0.05, 39), (0.02, 36)])
def test_a_slow_path_that_leaves_the_typical_slice_alone_is_found(share, needed):
    assert sum(row.verdict == "slower" for row in trials(40, slow_share=share)) >= needed


def test_two_percent_that_comes_only_from_rare_calls_is_hardly_ever_called_same():
    assert sum(row.verdict == "same" for row in trials(200, slow_share=0.02)) <= 6


def test_a_faster_common_path_does_not_hide_a_slow_rare_one():
    assert {row.verdict for row in trials(20, ratio=0.97, slow_share=0.08)} == {"slower"}


@pytest.mark.parametrize(("higher_is_better", "interrupted"), [(False, 200), (True, 50)])
def test_repetitions_that_ran_apart_are_judged_by_their_fastest(higher_is_better, interrupted):
    comparison = Comparison(higher_is_better)
    comparison.add([100] * 6, [100] * 4 + [interrupted] * 2, paired=False)
    assert comparison.steady == [0]


def test_a_large_change_stops_within_a_few_rounds():
    machine = Machine(1, ratio=2)
    assert machine.row().verdict == "slower"
    assert len(machine.indexes) <= 8


def test_a_hopeless_row_is_given_up_early_with_a_budget_that_would_settle_it():
    machine = Machine(1, process_noise=0.3)
    row = machine.row()
    assert (row.verdict, row.doubt) == ("unsure", "noise")
    assert machine.now < RULE.budget / 4
    assert row.settle_seconds > 8 * RULE.budget


def test_a_long_benchmark_stays_within_the_budget_and_gets_no_interval():
    machine = Machine(1, ratio=2, round_seconds=9)
    row = machine.row()
    assert machine.now == 27
    assert (row.verdict, row.doubt, row.low, row.settle_seconds) == ("unsure", "samples", None, 200)


def test_rounds_before_a_change_of_method_do_not_count():
    class Changing(Machine):
        def sample(self, index):
            self.ratio = 10**index if index < 3 else 1.5
            return replace(super().sample(index), afresh=index == 3)

    machine = Changing(1)
    assert machine.row().ratio == pytest.approx(1.5, rel=0.02)
    assert machine.indexes == list(range(len(machine.indexes)))


def test_attempts_use_new_seeds_and_notice_a_contradiction():
    class Fickle(Machine):
        def sample(self, index):
            self.ratio = 1.5 if index < 8 else 0.5
            return super().sample(index)

    steady, fickle = Machine(1, ratio=1.5), Fickle(1)
    assert not measure_attempts(steady, [(0, 1)], RULE, 3).contradicted
    assert steady.indexes == list(range(len(steady.indexes)))
    assert measure_attempts(fickle, [(0, 1)], RULE, 3).contradicted


@pytest.mark.parametrize(("budget", "rounds"), [(30, range(5, 9)), (29, [3])])
def test_only_the_default_budget_stretches_for_a_first_interval(budget, rounds):
    machine = Machine(1, ratio=2, round_seconds=9)
    measure(machine, [(0, 1)], Rule.of(Options(budget_seconds=budget), 0.01), clock=lambda: machine.now)
    assert len(machine.indexes) in rounds
