"""A suite with no format: its command is timed as a whole, in pairs of fresh processes."""

import random
from statistics import fmean

from workers.build.workspace import Workspace
from workers.measure import selection
from workers.measure.comparison import MIN_STEADY_TURNS
from workers.measure.rows import Findings, compared_row, lone_row, save_turns
from workers.measure.schedule import Round, has_control, measure_attempts
from workers.measure.stats import row_alpha
from workers.measure.stopping import Rule
from workers.measure.suite_sides import SuiteSides
from workers.model.results import Memory, Row
from workers.model.spec import Options

# Commands this short take several turns a round, so that interruptions can be set aside.
SHORT_COMMAND_NS = 20e6
MAX_TURNS = 12


class CommandSampler:
    def __init__(self, sides: SuiteSides) -> None:
        self._sides = sides
        self._random = random.Random()
        self._script = sides.suite.run
        first_runs = [sides.run(arm, self._script, quiet=False).exit for arm in range(len(sides.copies))]
        sides.find_layouts()
        slowest = max(run.wall for run in first_runs)
        repaying = int(sides.seconds_a_layout * 1e9 / slowest / len(first_runs))
        self._turns = min(MAX_TURNS, max(MIN_STEADY_TURNS if slowest < SHORT_COMMAND_NS else 1, repaying))
        self.peaks: list[float | None] = [None] * len(first_runs)

    def sample(self, index: int) -> Round:
        self._sides.start_round(index)
        count = len(self.peaks)
        arms = [*range(count), *[0] * has_control(index)]
        times: list[list[float]] = [[] for _ in arms]
        for _ in range(self._turns):
            for position in self._random.sample(range(len(arms)), len(arms)):
                ended = self._sides.run(arms[position], self._script, index).exit
                times[position].append(ended.wall)
                self.peaks[arms[position]] = ended.peak
        return Round(times[:count], times[-1] if has_control(index) else None)


def measure_command(workspace: Workspace, sides: SuiteSides, options: Options) -> Findings:
    for option, patterns in (("--filter", options.filters), ("-control", options.controls)):
        if patterns and not selection.matches(patterns, sides.name, {}):
            raise selection.no_match(option, patterns, [sides.name])
    if options.ratio:
        selection.find_axis(options.ratio, [])
    workspace.report(sides.name)
    sampler = CommandSampler(sides)
    rows = [Row(name=sides.name, arm=copy.side.arm.name) for copy in sides.copies]
    pairs = [] if workspace.site.emulate else [(0, arm) for arm in range(1, len(rows))]
    cap = workspace.site.limits.measure_seconds / options.attempts
    rule = Rule.of(options, row_alpha(len(pairs)), max(1, len(pairs)), cap)
    measured = measure_attempts(sampler, pairs, rule, options.attempts)
    save_turns(workspace.out, [{"name": row.name, "params": {}, "arm": row.arm} for row in rows], measured)
    if measured.contradicted:
        workspace.note("measure.attempts_disagree", name=sides.name)
    means = [[fmean(taken.turns[arm]) for taken in measured.rounds] for arm in range(len(rows))]
    memory = [Memory(peak_bytes=peak) for peak in sampler.peaks]
    findings = Findings(controls=[measured.control])
    for arm in range(1, len(rows)) or [0]:
        row = lone_row(rows[arm].model_copy(update={"memory": memory[arm]}), means[arm])
        if arm:
            row = lone_row(row.model_copy(update={"base_memory": memory[0]}), means[0], as_base=True)
        if comparison := measured.comparisons.get((0, arm)):
            row = compared_row(row, comparison, measured.control, rule, measured.seconds)
        findings.rows.append(row)
    return findings
