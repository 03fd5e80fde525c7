"""When a row has been measured enough."""

import math
from dataclasses import dataclass, replace

from workers.measure.stats import Estimate
from workers.measure.verdict import judge
from workers.model.spec import Options

# An interval can be quoted when it is within the threshold or this share of the change.
QUOTABLE_SHARE = 0.2
# A fifth of a 97% saving would still leave it open whether that is 10 or 100 times faster.
WIDEST_QUOTABLE = 0.1
MIN_ROUNDS_TO_PROJECT = 20
# Early projections are rough, so a row is given up only when it is this far out of reach.
HOPELESS = 8
ROUNDS_FOR_AN_INTERVAL = 12
OVERTIME = 6
OVERTIME_ROUNDS = 8


@dataclass(frozen=True)
class Rule:
    threshold: float  # a fraction
    alpha: float
    budget: float  # seconds
    # What a row may take instead while it has too few rounds for a useful interval.
    overtime: float = 0

    @classmethod
    def of(cls, options: Options, alpha: float, rows: int = 1, cap: float = math.inf) -> "Rule":
        """For `rows` rows measured together in at most `cap` seconds. A -budget that was given is firm."""
        budget = rows * options.budget_seconds
        overtime = OVERTIME * budget if options.budget_seconds == Options().budget_seconds else 0
        return cls(options.threshold_percent / 100, alpha, min(budget, cap), min(overtime, cap))

    def allows(self, seconds: float, rounds: int) -> bool:
        """Whether a row that has had `rounds` rounds may go on until it has taken `seconds`."""
        return seconds <= self.budget or (rounds < OVERTIME_ROUNDS and seconds <= self.overtime)

    def share(self, rows: int) -> "Rule":
        """The rule for one of several rows that were measured together."""
        return replace(self, budget=self.budget / rows)

    def settled(self, estimate: Estimate) -> bool:
        return judge(estimate, self.threshold) != "unsure" and estimate.half_width <= self._quotable(estimate)

    def futile(self, estimate: Estimate, rounds: int, spent: float) -> bool:
        """Whether the rest of the budget has no real chance of settling the row."""
        if rounds < MIN_ROUNDS_TO_PROJECT:
            return False
        if estimate.half_width <= self.threshold * QUOTABLE_SHARE:
            # It sits on the threshold, and is already known as well as anyone needs.
            return True
        decided = judge(estimate, self.threshold) != "unsure"
        wanted = self._quotable(estimate) if decided else max(self.threshold, estimate.change)
        projected = spent * (estimate.half_width / wanted) ** 2 if wanted else math.inf
        return spent > self.budget / 5 and projected > HOPELESS * self.budget

    def finished(self, estimate: Estimate, rounds: int, spent: float) -> bool:
        return self.settled(estimate) or self.futile(estimate, rounds, spent)

    def seconds_to_settle(self, estimate: Estimate, rounds: int, spent: float) -> int:
        """A budget that would probably settle an unsure row, as a round number."""
        if estimate.bounded:
            wanted = max(abs(estimate.change - self.threshold), self.threshold / 2, 0.001)
            needed = spent * (estimate.half_width / wanted) ** 2
        else:
            needed = spent / max(rounds, 1) * ROUNDS_FOR_AN_INTERVAL
        needed = max(needed, 2 * self.budget, 10)
        step = 10 ** math.floor(math.log10(needed))
        return int(math.ceil(needed / step) * step)

    def _quotable(self, estimate: Estimate) -> float:
        wide = min(estimate.change * QUOTABLE_SHARE, estimate.ratio * WIDEST_QUOTABLE)
        return max(self.threshold * min(1, estimate.ratio), wide)
