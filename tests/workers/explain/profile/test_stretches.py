"""The stopping rule, on samplers that draw from known times."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy
import pytest

from tests.results import row
from workers.explain.profile.moved import moved_most
from workers.explain.profile.perf import RATE, TOP_RATE, NativeSampler
from workers.explain.profile.samples import steady
from workers.explain.profile.stretches import sample_arms
from workers.explain.profile.workload import Work

LONGEST = 3
TWENTY = {f"f{number}": 5 for number in range(20)}


class Drawn(NativeSampler):
    def __init__(self, random, times, wavers):
        super().__init__(SimpleNamespace(scratch=None), None)
        self.random, self.times, self.steady = random, times, not wavers

    def stretch(self, short, recording):
        self.rate = TOP_RATE if short else RATE
        return nullcontext(lambda asked: Work(1, asked, sum(self.times.values())))

    def read(self, recording, work):
        shares = numpy.array(list(self.times.values())) / sum(self.times.values())
        counts = self.random.multinomial(round(work.seconds * self.rate), shares)
        for name, count in zip(self.times, counts, strict=True):
            self.samples.add(["bench", name], int(count))


def trials(before, after, count=300, *, ratio=None, stops=True, wavers=False):
    """(the functions named, the seconds of one side) of each."""
    random = numpy.random.default_rng(1)
    ratio = ratio or sum(after.values()) / sum(before.values())
    measured = row(ratio=ratio, low=ratio - 0.003, high=ratio + 0.003)

    def new():
        return {0: Drawn(random, before, False), 1: Drawn(random, after, wavers)}

    for _ in range(count):
        base, other = sample_arms(new, {1: measured} if stops else {}, LONGEST).values()
        yield [each.function for each in moved_most(base.samples, other.samples, measured)], base.done.seconds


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


def test_a_short_stretch_that_wavers_settles_nothing():
    ((named, seconds),) = trials({"parse": 90, "check": 10}, {"parse": 90, "check": 100}, 1, wavers=True)

    assert (named, seconds) == (["check"], LONGEST)


def test_calls_that_keep_step_with_the_timer_are_not_steady():
    def sampled(period):
        """A call lasts 1, and is a quarter each in four functions."""
        return [f"f{int(tick * period % 1 * 4)}" for tick in range(800)]

    random = numpy.random.default_rng(1)

    assert not any(steady(sampled(period), 800) for period in (1.002, 0.501, 2.003))
    assert steady(sampled(1.37), 800)
    assert sum(steady(list(random.choice(["a", "b", "c"], 800)), 800) for _ in range(200)) >= 196
