"""What the rounds so far say about one subject against its baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import truediv
from statistics import fmean, median

from workers.measure import stats
from workers.measure.stats import Estimate

MIN_STEADY_TURNS = 6
MIN_STEADY_ROUNDS = 8
# Standard errors by which the plain mean may stray from the steady ratio and still be blamed on noise.
AGREEMENT = 2.5
# Standard errors by which it must rule out a change of twice the threshold, for there to be none.
EXCLUSION = 4


@dataclass
class Comparison:
    """One entry per round, which is the independent unit; the turns within a round are not."""

    higher_is_better: bool = False
    base: list[float] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    # Each round's typical log ratio between neighbouring turns, which interruptions hardly move.
    steady: list[float] = field(default_factory=list)
    # Each round's typical time, so that a round in a slow spell does not outweigh the others.
    levels: list[float] = field(default_factory=list)

    def add(self, base_turns: Sequence[float], turns: Sequence[float], paired: bool = True) -> None:
        """`paired` says that each turn ran next to the baseline's of the same number."""
        self.base.append(fmean(base_turns))
        self.values.append(fmean(turns))
        if len(turns) >= MIN_STEADY_TURNS:
            self.levels.append(math.sqrt(median(base_turns) * median(turns)))
            self.steady.append(
                _middle_of_ratios(base_turns, turns)
                if paired
                else _ratio_of_fastest(base_turns, turns, self.higher_is_better)
            )

    @property
    def has_ratio(self) -> bool:
        return sum(self.base) > 0 and sum(self.values) > 0

    def estimate(self, alpha: float, threshold: float) -> Estimate:
        """The steady ratio where the plain mean vouches for it, and otherwise the plain mean.

        The steady ratio settles far sooner but is blind to rare slow paths. So it counts only once the mean
        is sharp enough to have shown one that matters, and has not.
        """
        if len(self.steady) < max(len(self.base), MIN_STEADY_ROUNDS):
            return stats.paired_ratio(self.base, self.values, alpha)
        base, values = (list(map(truediv, means, self.levels)) for means in (self.base, self.values))
        plain = stats.paired_ratio(base, values, alpha)
        centre = fmean(self.steady)
        residuals = stats.ratio_residuals(base, values)
        gap = math.log(plain.ratio) - centre
        gap_error = stats.standard_error([a - b for a, b in zip(residuals, self.steady, strict=True)])
        if not _vouches(abs(gap), gap_error, abs(centre), threshold):
            return plain
        margin = max(stats.anytime_margin(self.steady, alpha), stats.RESOLUTION)
        steady = Estimate.around(math.exp(centre), margin)
        # Whatever part of the gap is not plainly noise widens the interval on that side.
        stretch = math.exp(max(0, abs(gap) - gap_error / 2))
        low, high = (steady.low, steady.high * stretch) if gap > 0 else (steady.low / stretch, steady.high)
        return Estimate(steady.ratio, low, high)

    def scatter(self) -> float:
        """For a baseline against itself: how far it strayed, plus one standard error, as a fraction."""
        plain = [math.log(value / base) for base, value in zip(self.base, self.values, strict=True)]
        ratios = self.steady if len(self.steady) == len(plain) else plain
        return abs(fmean(ratios)) + (stats.standard_error(ratios) if len(ratios) > 1 else 0)


def _vouches(gap: float, gap_error: float, change: float, threshold: float) -> bool:
    if change <= threshold and gap + EXCLUSION * gap_error > 2 * threshold:
        return False
    return gap_error <= max(threshold / 2, change / 10) and gap <= AGREEMENT * gap_error


def _middle_of_ratios(base_turns: Sequence[float], turns: Sequence[float]) -> float:
    ratios = sorted(math.log(value / base) for base, value in zip(base_turns, turns, strict=True))
    quarter = len(ratios) // 4
    return fmean(ratios[quarter:-quarter])


def _ratio_of_fastest(base_turns: Sequence[float], turns: Sequence[float], rates: bool) -> float:
    """Turns that ran apart share no noise to cancel, and the fastest third has met the least."""
    base, value = (fmean(sorted(own, reverse=rates)[: len(own) // 3]) for own in (base_turns, turns))
    return math.log(value / base)
