"""Takes rounds from a sampler until every comparison among its subjects is finished."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from workers.measure.comparison import Comparison
from workers.measure.stopping import Rule
from workers.measure.verdict import judge
from workers.model.results import Verdict

CONTROL_EVERY = 4
# With nothing to compare against, this many rounds give a mean and its error.
ROUNDS_ALONE = 10


@dataclass(frozen=True)
class Round:
    # Nanoseconds a call, by subject and then by turn.
    turns: Sequence[Sequence[float]]
    # A second process of the first subject, in the rounds that have one.
    control: Sequence[float] | None = None
    # Whether the next round's start-up is already paid for.
    next_started: bool = False
    # False where a subject's turns ran back to back, and not between the others'.
    paired: bool = True
    # Whether the sampler has changed its method, so that earlier rounds no longer count.
    afresh: bool = False


class Sampler(Protocol):
    def sample(self, index: int) -> Round: ...


def new_seed() -> int:
    """A job's first seed. It and its successors have nine digits, since even that length moves a stack."""
    return random.randrange(10**8, 9 * 10**8)


def has_control(index: int) -> bool:
    return index % CONTROL_EVERY == 0


@dataclass
class Measurement:
    # Keyed by (baseline, other), as positions among the sampler's subjects.
    comparisons: dict[tuple[int, int], Comparison]
    control: Comparison = field(default_factory=Comparison)
    rounds: list[Round] = field(default_factory=list)
    seconds: float = 0.0
    # Where attempts are pooled, the verdicts that they reached, by pair.
    verdicts: dict[tuple[int, int], set[Verdict]] = field(default_factory=dict)
    # Rounds that came before a change of method.
    discarded: int = 0

    def add(self, taken: Round) -> None:
        if taken.afresh:
            self._discard_rounds()
        self.rounds.append(taken)
        for (base, other), comparison in self.comparisons.items():
            comparison.add(taken.turns[base], taken.turns[other], taken.paired)
        if taken.control:
            self.control.add(taken.turns[0], taken.control, taken.paired)

    def note_verdicts(self, attempt: "Measurement", rule: Rule) -> None:
        for pair, each in attempt.comparisons.items():
            if each.has_ratio:
                verdict = judge(each.estimate(rule.alpha, rule.threshold), rule.threshold)
                self.verdicts.setdefault(pair, set()).add(verdict)

    @property
    def contradicted(self) -> bool:
        """Whether separate attempts reached verdicts that cannot both be right."""
        return any(len(seen - {"unsure"}) > 1 for seen in self.verdicts.values())

    def finished(self, rule: Rule) -> bool:
        if not self.comparisons:
            return len(self.rounds) >= ROUNDS_ALONE
        estimates = (each.estimate(rule.alpha, rule.threshold) for each in self.comparisons.values())
        return all(rule.finished(estimate, len(self.rounds), self.seconds) for estimate in estimates)

    def _discard_rounds(self) -> None:
        """The time that they took still counts against the budget."""
        self.discarded += len(self.rounds)
        self.rounds, self.verdicts = [], {}
        self.comparisons = {pair: Comparison(old.higher_is_better) for pair, old in self.comparisons.items()}
        self.control = Comparison(self.control.higher_is_better)


def measure_attempts(
    sampler: Sampler, pairs: Sequence[tuple[int, int]], rule: Rule, attempts: int
) -> Measurement:
    """Measure afresh several times, and pool the rounds."""
    pooled = Measurement({pair: Comparison() for pair in pairs})
    next_index = 0
    for _ in range(attempts):
        attempt = measure(sampler, pairs, rule, next_index)
        next_index += attempt.discarded + len(attempt.rounds)
        for taken in attempt.rounds:
            pooled.add(taken)
        pooled.seconds += attempt.seconds
        pooled.note_verdicts(attempt, rule)
    return pooled


def measure(
    sampler: Sampler,
    pairs: Sequence[tuple[int, int]],
    rule: Rule,
    first_index: int = 0,
    clock: Callable[[], float] = time.monotonic,
) -> Measurement:
    measurement = Measurement({pair: Comparison() for pair in pairs})
    started = clock()
    next_look, taken = 1, 0
    while True:
        latest = sampler.sample(first_index + taken)
        if latest.afresh:
            next_look = 1
        measurement.add(latest)
        measurement.seconds = clock() - started
        count, taken = len(measurement.rounds), taken + 1
        affordable = rule.allows(measurement.seconds * (taken + 1) / taken, count)
        if not affordable and not latest.next_started:
            return measurement
        if count >= next_look:
            if measurement.finished(rule):
                return measurement
            # A look costs time in proportion to the rounds, so they thin out.
            next_look = count + 1 + count // 50
