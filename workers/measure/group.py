"""Cases that are measured together on every arm, and the rows that come of them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from statistics import fmean

from workers.build.log import cause
from workers.build.workspace import Workspace
from workers.languages.program import Program
from workers.measure.cases import Case
from workers.measure.driver import Subject, SubjectFailedError
from workers.measure.live import LiveSampler
from workers.measure.rows import compared_row, lone_row, save_turns
from workers.measure.schedule import Measurement, measure_attempts
from workers.measure.selection import wanted_pairs
from workers.measure.stopping import Rule
from workers.model.errors import JobError
from workers.model.results import Memory, Row

# (position among the group's cases, position among the arms)
Place = tuple[int, int]
PROBLEM_LENGTH = 300


class Group:
    """Each arm is compared with the first arm and, under -ratio, each case with the first case."""

    def __init__(self, cases: Sequence[Case], programs: Sequence[Program]) -> None:
        self.cases = cases
        # Whether or not both can run.
        self.wanted = wanted_pairs(range(len(cases)), len(programs))
        self.problems: dict[Place, JobError] = {}
        self.measurement = Measurement({})
        self._arms = [program.side.arm.name for program in programs]
        self._subjects: dict[Place, Subject] = {}
        self._memory: dict[Place, Memory] = {}
        for at, case in enumerate(cases):
            for arm, program in enumerate(programs):
                found = program.find(case.function)
                if isinstance(found, JobError):
                    self.problems[at, arm] = found
                else:
                    self._subjects[at, arm] = Subject(program, found, case.index)

    def measure(self, workspace: Workspace, rule: Rule, seed: int, attempts: int) -> None:
        """A subject that fails is set aside, and the others start again without it."""
        while self._subjects and not self.measurement.rounds:
            # An emulated time says nothing, so none is pursued to a verdict.
            pairs = [] if workspace.site.emulate else list(self._pairs().values())
            try:
                with closing(LiveSampler(list(self._subjects.values()), seed, rule.budget)) as sampler:
                    sampler.pilot()
                    self.measurement = measure_attempts(sampler, pairs, rule, attempts)
            except SubjectFailedError as failure:
                place = next(place for place, each in self._subjects.items() if each is failure.subject)
                self.problems[place] = failure
                del self._subjects[place]
            else:
                self._memory = dict(zip(self._subjects, sampler.memory, strict=True))
                if sampler.taker.crowded:
                    workspace.note("measure.crowded", name=self.cases[0].function.name)
                workspace.log.write(f"{len(self.measurement.rounds)} rounds of {sampler.taker.describe()}")
                save_turns(workspace.out, list(map(self._identity, self._subjects)), self.measurement)
        for problem in self.problems.values():
            workspace.log.write(f"{problem.message}\n{problem.excerpt}")

    def rows(self, rule: Rule, against: tuple[str, str] | None) -> Iterator[tuple[Place, Row]]:
        if not self.wanted:
            yield (0, 0), self._with_figures(self._blank((0, 0)), (0, 0))
        positions = self._pairs()
        for base, other in self.wanted:
            row = self._blank(other).model_copy(update={"against": against if base[1] == other[1] else None})
            row = self._with_figures(self._with_figures(row, base, as_base=True), other)
            measurement = self.measurement
            if comparison := measurement.comparisons.get(positions.get((base, other), (0, 0))):
                seconds = measurement.seconds / len(positions)
                row = compared_row(row, comparison, measurement.control, rule.share(len(positions)), seconds)
            yield other, row

    def _pairs(self) -> dict[tuple[Place, Place], tuple[int, int]]:
        """The comparisons that can be made, with their subjects' positions in the sampler."""
        position = {place: index for index, place in enumerate(self._subjects)}
        return {(a, b): (position[a], position[b]) for a, b in self.wanted if a in position and b in position}

    def _identity(self, place: Place) -> dict[str, object]:
        case = self.cases[place[0]]
        return {"name": case.function.name, "params": dict(case.params), "arm": self._arms[place[1]]}

    def _blank(self, place: Place) -> Row:
        return Row.model_validate(self._identity(place))

    def _with_figures(self, row: Row, place: Place, as_base: bool = False) -> Row:
        if problem := self.problems.get(place):
            described = f"{problem.message} {cause(problem.excerpt)}".strip()
            return row.model_copy(update={"problem": described[:PROBLEM_LENGTH]})
        position = list(self._subjects).index(place)
        row = lone_row(row, [fmean(taken.turns[position]) for taken in self.measurement.rounds], as_base)
        return row.model_copy(update={"base_memory" if as_base else "memory": self._memory[place]})
