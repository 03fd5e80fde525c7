"""Measures a snippet's benchmarks on every arm, and compares their outputs."""

import math
import time
from collections.abc import Sequence

from workers.build.workspace import Workspace
from workers.languages.program import Function, Program
from workers.measure import selection
from workers.measure.cases import METHOD, Selected, group_by_baseline, select_cases
from workers.measure.driver import patience_for
from workers.measure.group import Group
from workers.measure.outputs import compare_outputs
from workers.measure.rows import Findings
from workers.measure.schedule import new_seed
from workers.measure.stats import row_alpha
from workers.measure.stopping import Rule
from workers.model.errors import JobError
from workers.model.results import Outputs
from workers.model.spec import Options

MIN_BUDGET_SECONDS = 0.1
# About two cycles, which is the loop alone.
EMPTY_LOOP_NS = 0.5


def measure_snippet(workspace: Workspace, programs: Sequence[Program], options: Options) -> Findings:
    selected = select_cases(programs, options)
    grid = (case.params for case in selected.timed)
    against = selection.find_axis(options.ratio, grid) if options.ratio else None
    for program in programs:
        program.pair_with(programs)
    findings = Findings()
    outputs = _check_outputs(workspace, programs, selected, options, findings)
    alone = len(programs) == 1 and not against
    if alone:
        grouped = group_by_baseline(selected.timed)
    else:
        grouped = selection.families(
            selected.timed, lambda case: (case.function.symbol, case.params), against
        )
    groups = [Group(cases, programs) for cases in grouped]
    row_counts = [max(1, len(group.wanted)) for group in groups]
    alpha, seed = row_alpha(sum(row_counts)), new_seed()
    deadline = time.monotonic() + workspace.site.limits.measure_seconds
    for number, group in enumerate(groups):
        label = selection.label(group.cases[0].function.name, group.cases[0].params)
        workspace.report(f"{label}, {number + 1} of {len(groups)}")
        fair_share = (deadline - time.monotonic()) / sum(row_counts[number:]) / options.attempts
        rule = Rule.of(
            options, alpha, row_counts[number], row_counts[number] * max(MIN_BUDGET_SECONDS, fair_share)
        )
        group.measure(workspace, rule, seed, options.attempts)
        findings.controls.append(group.measurement.control)
        if group.measurement.contradicted:
            workspace.note("measure.attempts_disagree", name=label)
        pivot = (METHOD, group.cases[0].params[METHOD]) if alone and group.wanted else against
        for (at, arm), row in group.rows(rule, pivot):
            case = group.cases[at]
            output = None if row.against else outputs.get((case.function.symbol, case.index, arm))
            update = {"outputs": output or "unchecked", "control": case.matches(options.controls)}
            if min(row.base or math.inf, row.value or math.inf) < EMPTY_LOOP_NS:
                workspace.note("measure.optimised_away", name=row.name)
            findings.rows.append(row.model_copy(update=update))
    if not any(group.measurement.rounds for group in groups) and (groups or not findings.checks):
        raise _first_cause(groups, programs, selected)
    return findings


def _check_outputs(
    workspace: Workspace,
    programs: Sequence[Program],
    selected: Selected,
    options: Options,
    findings: Findings,
) -> dict[tuple[str, int, int], Outputs]:
    """Adds the checks to `findings`, and returns the timed cases' outcomes by (symbol, case, arm)."""
    spans = {check.symbol: (check, range(len(check.cases))) for check in selected.checks}
    for case in selected.timed:
        start = spans[case.function.symbol][1].start if case.function.symbol in spans else case.index
        spans[case.function.symbol] = (case.function, range(start, case.index + 1))
    outcomes: dict[tuple[str, int, int], Outputs] = {}
    for wanted, span in spans.values():
        found = [program.find(wanted) for program in programs]
        for failure in found:
            if isinstance(failure, JobError) and not wanted.timed:
                workspace.note("measure.check_skipped", reason=failure.message)
        arms = {arm: function for arm, function in enumerate(found) if isinstance(function, Function)}
        if 0 not in arms or len(arms) < 2:
            continue
        workspace.report(f"outputs of {wanted.name}")
        subjects = [(programs[arm], function) for arm, function in arms.items()]
        compared = compare_outputs(subjects, span, options.tolerance, patience_for(options.budget_seconds))
        for arm, each in zip(list(arms)[1:], compared, strict=True):
            findings.checks.append(each.check)
            if each.always_fails and not wanted.timed:
                workspace.note("measure.check_always_fails", name=wanted.name, failure=each.always_fails)
            if wanted.timed:
                outcomes.update(
                    zip(((wanted.symbol, index, arm) for index in span), each.outputs, strict=True)
                )
    return outcomes


def _first_cause(groups: Sequence[Group], programs: Sequence[Program], selected: Selected) -> JobError:
    """Why nothing at all was measured."""
    problems = [problem for group in groups for problem in group.problems.values()]
    found = (program.find(check) for check in selected.checks for program in programs)
    problems += [each for each in found if isinstance(each, JobError)]
    alone = JobError("measure", "The snippet has only checks, and they need two sides to compare.")
    return problems[0] if problems else alone
