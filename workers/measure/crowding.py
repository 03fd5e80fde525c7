"""Whether the subjects' data is in the caches, judged by how near their best speed they run."""

from collections.abc import Sequence
from statistics import fmean, median

from workers.measure.plan import Plan

REFILLED_WITHIN = 1.08
# When every subject is this much slower than its best for this many cycles, a neighbour has the cache.
CROWDED = 1.25
CROWDED_CYCLES = 2
MAX_REFILLS_TO_WAIT = 8
LAGGARD = 1.15

# Nanoseconds a call, by runner and slice.
Times = Sequence[Sequence[float]]


class Crowding:
    """Only earlier cycles decide whether one is timed, so no call is left out for being slow."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._best = [pace.call_ns for pace in plan.paces]
        self._refills_to_wait = float(MAX_REFILLS_TO_WAIT)
        self._round_slowdowns: list[float] = []
        self._start_round()

    @property
    def lasted(self) -> bool:
        """Whether code that depends on the caches had to be timed well below the speed that it had alone."""
        return self._plan.refill_ns > 0 and fmean(self._round_slowdowns) > CROWDED

    @property
    def worth_waiting(self) -> bool:
        """Whether the next cycle should go untimed."""
        return self._crowded_cycles >= CROWDED_CYCLES and self._patience_ns > 0

    def refilled(self, subject: int, call_ns: float) -> bool:
        return call_ns <= self._best[subject] * REFILLED_WITHIN

    def saw_untimed(self, cycle: Times, spent_ns: float) -> None:
        self._patience_ns -= spent_ns
        slowdowns = self._slowdowns(cycle)
        if min(slowdowns) <= REFILLED_WITHIN:
            # The neighbour has gone. A subject that still lags may be slow anyway, so its time is short.
            self._laggard_ns -= spent_ns
            if max(slowdowns) <= LAGGARD or self._laggard_ns <= 0:
                self._crowded_cycles = 0

    def saw_timed(self, cycle: Times) -> None:
        self._crowded_cycles = self._crowded_cycles + 1 if min(self._slowdowns(cycle)) > CROWDED else 0

    def end_round(self, times: Times) -> None:
        # Where the neighbour never leaves, waiting for it is soon given up.
        refills = self._refills_to_wait * (2 if self._patience_ns > 0 else 0.5)
        self._refills_to_wait = min(MAX_REFILLS_TO_WAIT, max(0.5, refills))
        # Medians, since a benchmark's own pauses, such as collections, are no neighbour's doing.
        typical = list(map(median, times))
        # The best is forgotten slowly, so that one lucky round does not make later ones wait in vain.
        self._best = [min(best * 1.02, own) for best, own in zip(self._best, typical, strict=False)]
        pairs = zip(typical, self._plan.paces, strict=False)
        self._round_slowdowns.append(min(own / pace.call_ns for own, pace in pairs))
        self._start_round()

    def _start_round(self) -> None:
        # Long turns each refill the caches for themselves.
        self._patience_ns = self._plan.refill_ns * self._refills_to_wait if self._plan.slices == 1 else 0
        self._laggard_ns = self._plan.refill_ns
        self._crowded_cycles = CROWDED_CYCLES

    def _slowdowns(self, cycle: Times) -> list[float]:
        return [slices[0] / best for slices, best in zip(cycle, self._best, strict=False)]
