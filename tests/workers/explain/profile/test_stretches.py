"""The stopping rule, on samplers that draw from known times."""

from contextlib import nullcontext

import numpy
import pytest

from tests.results import row
from workers.explain.profile.moved import moved_most
from workers.explain.profile.perf import NativeSampler, rate_for
from workers.explain.profile.stretches import sample_arms
from workers.explain.profile.workload import Work

LONGEST = 3
TWENTY = {f"f{number}": 5 for number in range(20)}


class Drawn(NativeSampler):
    def __init__(self, random, times):
        super().__init__(None, None)
        self.random, self.times = random, times

    def stretch(self, seconds, recording):
        self.rate = rate_for(seconds, suite=False)
        return nullcontext(lambda asked: Work(1, asked, sum(self.times.values())))

    def read(self, recording, work):
        shares = numpy.array(list(self.times.values())) / sum(self.times.values())
        counts = self.random.multinomial(round(work.seconds * self.rate), shares)
        for name, count in zip(self.times, counts, strict=True):
            self.samples.add(["bench", name], int(count))


def trials(before, after, count=300, *, ratio=None, stops=True):
    """(the functions named, the seconds of one side) of each."""
    random = numpy.random.default_rng(1)
    ratio = ratio or sum(after.values()) / sum(before.values())
    measured = row(ratio=ratio, low=ratio - 0.003, high=ratio + 0.003)
    for _ in range(count):
        base, other = Drawn(random, before), Drawn(random, after)
        done = sample_arms({0: base, 1: other}, {1: measured} if stops else {}, LONGEST, None)
        yield [each.function for each in moved_most(base.samples, other.samples, measured)], done[0].seconds


def test_a_large_move_is_named_after_the_first_stretch():
    found = list(trials({"parse": 90, "check": 10}, {"parse": 90, "check": 100}))

    assert all(named[0] == "check" and seconds < 0.1 for named, seconds in found)


@pytest.mark.parametrize("slower", [6.5, 7, 10, 15, 30])
def test_a_move_among_many_functions_is_named_as_often_as_by_the_whole_length(slower):
    def hits(stops):
        return sum(named[:1] == ["f7"] for named, _ in trials(TWENTY, TWENTY | {"f7": slower}, stops=stops))

    assert hits(True) >= hits(False) > 100


def test_with_no_move_it_samples_to_the_end_and_rarely_names_a_function():
    found = list(trials(TWENTY, TWENTY))

    assert all(seconds == pytest.approx(LONGEST) for _, seconds in found)
    assert sum(bool(named) for named, _ in found) <= 6


def test_it_goes_on_while_the_sampled_calls_lack_the_change():
    ((_, seconds),) = trials({"usual": 100}, {"usual": 100}, 1, ratio=1.2)

    assert seconds == pytest.approx(LONGEST)
