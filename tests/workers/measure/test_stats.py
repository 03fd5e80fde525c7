import math
import random

import pytest
from scipy import stats as reference

from workers.measure import stats


def noisy(rng, count, scale=1.0):
    return [scale * math.exp(rng.gauss(0, 0.03)) for _ in range(count)]


def test_an_interval_needs_five_pairs():
    assert [math.isfinite(stats.anytime_factor(count, 0.01)) for count in range(7)] == [False] * 5 + [
        True
    ] * 2


def test_looking_after_every_pair_keeps_false_alarms_under_one_percent():
    rng = random.Random(1)
    anytime = ordinary = 0
    cutoffs = {count: reference.t.ppf(0.995, count - 1) for count in range(5, 80)}
    for _ in range(400):
        base, values = noisy(rng, 80), noisy(rng, 80)
        looks = [(stats.paired_ratio(base[:n], values[:n], 0.01), n) for n in cutoffs]
        anytime += any(not look.low <= 1 <= look.high for look, _ in looks)
        ordinary += any(
            abs(math.log(look.ratio)) * stats.anytime_factor(n, 0.01)
            > cutoffs[n] * math.log(look.high / look.ratio)
            for look, n in looks
        )
    assert anytime <= 4
    assert ordinary > 12


def test_the_ratio_is_of_means_so_one_slow_pair_counts_in_full():
    assert stats.paired_ratio([1] * 20, [1] * 19 + [11], 0.01).ratio == pytest.approx(1.5)


def test_noise_that_both_sides_share_cancels():
    rng = random.Random(2)
    base = [rng.uniform(1, 3) for _ in range(10)]
    estimate = stats.paired_ratio(base, [1.02 * each for each in base], 0.01)
    assert 1.018 < estimate.low < 1.02 < estimate.high < 1.022


def test_more_rows_widen_each_interval():
    assert stats.anytime_factor(30, stats.row_alpha(200)) > 1.3 * stats.anytime_factor(30, stats.row_alpha(1))


def test_the_unpaired_interval_is_welchs():
    rng = random.Random(3)
    base, values = noisy(rng, 8), noisy(rng, 12, 1.01)
    estimate = stats.unpaired_ratio(base, values, 0.01)
    welch = reference.ttest_ind(values, base, equal_var=False).confidence_interval(0.99)
    assert estimate.half_width == pytest.approx((welch.high - welch.low) / 2, rel=0.05)
    assert not stats.unpaired_ratio(base, values[:1], 0.01).bounded
