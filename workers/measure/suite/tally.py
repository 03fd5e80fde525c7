"""The rounds of one metric of one benchmark, on every arm. With -ratio, of a family of benchmarks."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from workers.formats.series import Key, Series
from workers.measure.comparison import Comparison
from workers.measure.rows import compared_row, lone_row
from workers.measure.schedule import ROUNDS_ALONE, Measurement, Round
from workers.measure.selection import wanted_pairs
from workers.measure.stats import Estimate
from workers.measure.stopping import Rule
from workers.measure.verdict import judged
from workers.model.results import Row

# What one run reported.
Reported = Mapping[Key, Series]
# A benchmark on an arm.
Subject = tuple[Key, int]
# A count of zero has no ratio, and is judged once this many rounds agree.
ROUNDS_FOR_A_COUNT = 5


class Tally:
    """The first of `family` is the baseline of the others."""

    def __init__(self, family: Sequence[Series], first_runs: Sequence[Reported]) -> None:
        self.family = family
        self.names = tuple(dict.fromkeys(item.own_name for item in family))
        self._first_runs = first_runs
        everyone = [(item.key, arm) for arm in range(len(first_runs)) for item in family]
        self.subjects = [(key, arm) for key, arm in everyone if _usable(first_runs[arm].get(key))]
        # Of subjects that gave a number at first, and failed in a later run.
        self._lapses: dict[Subject, str] = {}
        places = {subject: place for place, subject in enumerate(self.subjects)}
        self._wanted = wanted_pairs([item.key for item in family], len(first_runs))
        self.pairs = {
            (base, other): (places[base], places[other])
            for base, other in self._wanted
            if base in places and other in places
        }
        self.forget_rounds()

    def forget_rounds(self) -> None:
        self.pooled = self._blank()
        self.attempt = self._blank()

    def add(
        self, runs: Sequence[Sequence[Reported]], control: Sequence[Reported] = (), repeated: bool = False
    ) -> None:
        """One round, as the runs of each arm in turn. `control` holds further runs of the first arm.

        With `repeated`, each sample of a run counts as a turn.
        """
        for key, arm in self.subjects:
            for item in (run.get(key) for run in runs[arm]):
                if not _usable(item):
                    self._lapses[key, arm] = (item and item.problem) or "failed: missing from a later run"
        if self._lapses or not self.subjects:
            return
        turns = [_turns(runs[arm], key, repeated) for key, arm in self.subjects]
        key, arm = self.subjects[0]
        again = _turns([run for run in control if arm == 0 and _usable(run.get(key))], key, repeated)
        if min(map(min, turns)) <= 0 or len(set(map(len, turns))) > 1:
            # Single turns are compared one to one, by their logarithms.
            turns, again = [[fmean(values)] for values in turns], []
        usable = len(again) == len(turns[0]) and min(again) > 0
        self.add_round(Round(turns, again if usable else None, paired=not repeated))

    def add_round(self, taken: Round) -> None:
        self.attempt.add(taken)
        self.pooled.add(taken)

    def first(self, subject: Subject) -> Series | None:
        return self._first_runs[subject[1]].get(subject[0])

    def charge(self, seconds: float) -> None:
        self.attempt.seconds += seconds
        self.pooled.seconds += seconds

    def finished(self, rule: Rule) -> bool:
        rounds, spent = len(self.attempt.rounds), self.attempt.seconds
        if self._lapses or not self.subjects:
            return True
        if not rounds:
            return False
        if not rule.allows(spent * (rounds + 1) / rounds / max(1, len(self.pairs)), rounds):
            return True
        if not self.pairs:
            return rounds >= ROUNDS_ALONE
        return all(
            rule.finished(each.estimate(rule.alpha, rule.threshold), rounds, spent / len(self.pairs))
            if each.has_ratio
            else rounds >= ROUNDS_FOR_A_COUNT
            for each in self.attempt.comparisons.values()
        )

    def end_attempt(self, rule: Rule) -> None:
        self.pooled.note_verdicts(self.attempt, rule)
        self.attempt = self._blank()

    def rows(self, arms: Sequence[str], rule: Rule, against: tuple[str, str] | None) -> Iterator[Row]:
        if not self._wanted:
            yield self._row(arms, None, (self.family[0].key, 0))
        for base, other in self._wanted:
            if not (self.first(base) or self.first(other)):
                continue
            row = self._row(arms, base, other)
            if base[1] == other[1]:
                row = row.model_copy(update={"against": against})
            if (base, other) in self.pairs and not row.problem and self.pooled.rounds:
                row = self._compared(row, self.pooled.comparisons[self.pairs[base, other]], rule)
            yield row

    def _compared(self, row: Row, comparison: Comparison, rule: Rule) -> Row:
        if comparison.has_ratio:
            seconds = self.pooled.seconds / len(self.pairs)
            return compared_row(row, comparison, self.pooled.control, rule, seconds)
        base, values = comparison.base, comparison.values
        if len(base) < ROUNDS_FOR_A_COUNT:
            return row.model_copy(update={"verdict": "unsure", "doubt": "samples"})
        if len({*base, *values}) == 1:
            return judged(row, Estimate.around(1, 0), rule.threshold)
        exact = len(set(base)) == 1 or len(set(values)) == 1
        if exact and (min(values) > max(base) or max(values) < min(base)):
            worse = (values[0] > base[0]) != row.higher_is_better
            return row.model_copy(update={"verdict": "slower" if worse else "faster"})
        return row.model_copy(update={"verdict": "unsure", "doubt": "noise"})

    def _row(self, arms: Sequence[str], base: Subject | None, other: Subject) -> Row:
        item = next(item for item in self.family if item.key == other[0])
        first, first_base = self.first(other), base and self.first(base)
        row = Row(
            **item.model_dump(include={"name", "params", "metric", "unit", "higher_is_better"}),
            arm=arms[other[1]],
            problem=self._problem(arms, base, other),
            memory=first.memory if first else None,
            base_memory=first_base.memory if first_base else None,
        )
        for subject, as_base in ((base, True), (other, False)):
            if subject in self.subjects and subject not in self._lapses and self.pooled.rounds:
                place = self.subjects.index(subject)
                row = lone_row(row, [fmean(taken.turns[place]) for taken in self.pooled.rounds], as_base)
        return row

    def _problem(self, arms: Sequence[str], base: Subject | None, other: Subject) -> str | None:
        problems = {}
        for subject in filter(None, [base, other]):
            first = self.first(subject)
            if problem := self._lapses.get(subject) or (first and first.problem):
                problems[arms[subject[1]]] = problem
        if len(set(problems.values())) == 1 and (base is None or len(problems) == 2):
            return problems.popitem()[1]
        if problems or base is None:
            return "; ".join(f"{arm} {problem}" for arm, problem in problems.items()) or None
        present = [subject for subject in (base, other) if self.first(subject)]
        if len(present) == 2:
            return None
        return f"missing on {arms[other[1]]}" if base[1] == other[1] else f"only in {arms[present[0][1]]}"

    def _blank(self) -> Measurement:
        rates = self.family[0].higher_is_better
        return Measurement({pair: Comparison(rates) for pair in self.pairs.values()}, Comparison(rates))


def attempt_deadlines(
    tallies: Sequence[Tally],
    rule: Rule,
    attempts: int,
    end: float,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[float]:
    """Shares the time until `end` among the attempts, and ends each one when the next is asked for."""
    for attempt in range(attempts):
        yield clock() + (end - clock()) / (attempts - attempt)
        for tally in tallies:
            tally.end_attempt(rule)


def round_progress(index: int, undecided: int, benchmarks: int) -> str:
    return f"round {index + 1}, {undecided} of {benchmarks} benchmarks undecided"


def _turns(runs: Sequence[Reported], key: Key, repeated: bool) -> list[float]:
    if repeated:
        return [sample for run in runs for sample in run[key].processes[0]]
    return [fmean(run[key].means) for run in runs]


def _usable(item: Series | None) -> bool:
    return item is not None and not item.problem
