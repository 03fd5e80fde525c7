from collections import Counter

import numpy
import pytest

from tests.results import row
from workers.explain.profile.moved import moved_most
from workers.explain.profile.samples import Samples, independence


def samples(**counts):
    return Samples(Counter({("bench", name): count for name, count in counts.items()}))


def test_a_share_that_fell_only_because_another_grew_did_not_move():
    moved = moved_most(samples(a=500, b=500), samples(a=250, b=750), row(ratio=2))

    assert [(each.function, each.base, each.value) for each in moved] == [("b", 50, 150)]


def test_a_few_samples_prove_nothing():
    assert not moved_most(samples(a=4, b=1), samples(a=1, b=4), row())


def test_code_with_no_name_counts_for_its_caller():
    after = Samples(Counter({("bench", "a"): 500, ("bench", "b", "[libc.so.6]"): 500}))

    (moved,) = moved_most(samples(a=1000), after, row(ratio=2))

    assert (moved.function, moved.value) == ("b", pytest.approx(100))


def test_sampling_noise_alone_rarely_names_a_function():
    random, shares = numpy.random.default_rng(1), [0.4, 0.2, 0.1, 0.1, *[0.02] * 10]

    def draw():
        return samples(**{f"f{at}": int(count) for at, count in enumerate(random.multinomial(1000, shares))})

    assert sum(bool(moved_most(draw(), draw(), row())) for _ in range(500)) <= 10


def test_with_no_interval_a_time_alone_names_nothing():
    unsure = row(ratio=1.5, low=None, high=None)

    assert not moved_most(samples(a=900, b=100), samples(a=900, b=100), unsure)
    assert moved_most(samples(a=900, b=100), samples(a=600, b=400), unsure)[0].function == "b"


def test_repeats_of_one_moment_count_as_one_sample():
    random = numpy.random.default_rng(1)

    def draw():
        sequence = [f"f{at}" for at in random.choice(3, 40, p=[0.6, 0.3, 0.1]) for _ in range(25)]
        return Samples(samples(**Counter(sequence)).stacks, independence=independence(sequence))

    assert sum(bool(moved_most(draw(), draw(), row())) for _ in range(200)) <= 4
    assert independence(list(random.choice(3, 1000))) > 0.9
