"""Intervals for means and their ratios. Every sample passed here is one independent unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

# The chance that any row of a report has a wrong interval.
REPORT_ALPHA = 0.01
# Precision of the mixture's prior on the effect size. This value gives a finite interval from five units.
PRIOR_PRECISION = 0.25
# Clocks and drivers are not trusted below this fraction, however many samples agree.
RESOLUTION = 0.001


@dataclass(frozen=True)
class Estimate:
    """A ratio and its interval, which is (0, inf) while there are too few samples."""

    ratio: float
    low: float = 0.0
    high: float = math.inf

    @classmethod
    def around(cls, ratio: float, log_margin: float) -> "Estimate":
        # Beyond a factor of e^10 either way an interval says nothing, and exp would overflow.
        if log_margin > 10:
            return cls(ratio)
        factor = math.exp(log_margin)
        return cls(ratio, ratio / factor, ratio * factor)

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high)

    @property
    def change(self) -> float:
        return abs(self.ratio - 1)

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


def row_alpha(rows: int) -> float:
    return REPORT_ALPHA / max(rows, 1)


def standard_error(samples: Sequence[float]) -> float:
    count = len(samples)
    if count < 2:
        return math.inf
    mean = fmean(samples)
    return math.sqrt(math.fsum((sample - mean) ** 2 for sample in samples) / (count - 1) / count)


def anytime_factor(count: int, alpha: float) -> float:
    """Standard errors to each end of an interval that holds however often one looks.

    This inverts the t-test's Gaussian-mixture martingale, which needs no known variance.
    """
    weight = count + PRIOR_PRECISION
    bound = math.pow(alpha**2 * PRIOR_PRECISION / weight, 1 / max(count, 1))
    room = bound * weight - PRIOR_PRECISION
    return math.sqrt((count - 1) * weight * (1 - bound) / room) if count > 1 and room > 0 else math.inf


def anytime_margin(samples: Sequence[float], alpha: float) -> float:
    factor = anytime_factor(len(samples), alpha)
    return factor * standard_error(samples) if math.isfinite(factor) else math.inf


def ratio_residuals(base: Sequence[float], values: Sequence[float]) -> list[float]:
    """Each pair's pull on the logarithm of the ratio of means."""
    base_mean, mean = fmean(base), fmean(values)
    return [value / mean - other / base_mean for other, value in zip(base, values, strict=True)]


def paired_ratio(base: Sequence[float], values: Sequence[float], alpha: float) -> Estimate:
    """Ratio of two positive means, anytime-valid. A mean of ratios would undercount rare slow paths."""
    margin = anytime_margin(ratio_residuals(base, values), alpha)
    return Estimate.around(fmean(values) / fmean(base), max(margin, RESOLUTION))


def unpaired_ratio(base: Sequence[float], values: Sequence[float], alpha: float) -> Estimate:
    """Ratio of two positive means whose sample counts were fixed beforehand, with Welch's interval."""
    ratio = fmean(values) / fmean(base)
    if min(len(base), len(values)) < 2:
        return Estimate(ratio)
    shares = [((standard_error(side) / fmean(side)) ** 2, len(side) - 1) for side in (base, values)]
    variance = sum(share for share, _ in shares)
    if variance == 0:
        return Estimate.around(ratio, 0)
    freedom = variance**2 / sum(share**2 / degrees for share, degrees in shares)
    return Estimate.around(ratio, _student(freedom, alpha) * math.sqrt(variance))


def mean_error(samples: Sequence[float]) -> float | None:
    """Half the width of a mean's own 99% interval."""
    if len(samples) < 2:
        return None
    return _student(len(samples) - 1, REPORT_ALPHA) * standard_error(samples)


def _student(freedom: float, alpha: float) -> float:
    # Imported late: SciPy takes longer to load than many jobs take to measure.
    from scipy.special import stdtrit  # type: ignore[import-untyped]

    return float(stdtrit(freedom, 1 - alpha / 2))
