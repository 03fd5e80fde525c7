"""A suite with a format: the repository's own benchmark tool, run on every arm in interleaved rounds."""

import time
from collections.abc import Sequence

from workers.build.workspace import Workspace
from workers.formats.series import Key, Series
from workers.measure import selection
from workers.measure.comparison import Comparison
from workers.measure.rows import Findings, save_turns
from workers.measure.stats import row_alpha
from workers.measure.stopping import Rule
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.live_rounds import LiveRounds, may_take_turns
from workers.measure.suite.rounds import Rounds
from workers.measure.suite.runs import Run, ToolRuns
from workers.measure.suite.tally import Tally
from workers.measure.suite.tools import TOOLS, Tool
from workers.measure.suite_sides import SuiteSides
from workers.model.errors import JobError
from workers.model.spec import Options


def measure_tool_suite(workspace: Workspace, sides: SuiteSides, options: Options) -> Findings:
    end = time.monotonic() + workspace.site.limits.measure_seconds
    command, narrowing, first_runs = _first_runs(workspace, sides, options)
    arms = [copy.side.arm.name for copy in sides.copies]
    for arm, run in zip(arms, first_runs, strict=True):
        if run.bad_exit:
            workspace.note("suite.bad_exit", arm=arm, ending=run.bad_exit)
    chosen = _choose(first_runs, options)
    against = options.ratio and selection.find_axis(options.ratio, (item.params for item in chosen))
    reported = [run.series for run in first_runs]
    tallies = [Tally(family, reported) for family in _families(chosen, against)]
    if not any(tally.subjects for tally in tallies):
        problems = "\n".join(f"{item.own_name} {item.problem}" for item in chosen[:10])
        raise JobError("measure", f"Every benchmark of {sides.name} failed or was skipped.", problems)

    sides.find_layouts(native=command.tool.native)
    alpha = row_alpha(sum(len(tally.pairs) for tally in tallies))
    rule = Rule.of(options, alpha)
    run_tool = ToolRuns(workspace, sides, command).run
    rounds = Rounds(command, run_tool, sides.start_round, workspace.report, len(arms), rule, narrowing)
    rounds.relinking = sides.seconds_a_layout
    left, live = [tally for tally in tallies if tally.subjects], None
    if not against and may_take_turns(workspace, sides, command, first_runs):
        live = LiveRounds(workspace, sides, command, rule)
        left = live.measure(left, options.attempts, end - time.monotonic())
    if left:
        rounds.measure(left, first_runs, options.attempts, end - time.monotonic())
    for tally in tallies:
        if not tally.pooled.rounds:
            tally.add([[run] for run in reported])

    findings = Findings(controls=_typical_control(tallies))
    controls = {selection.label(item.name, item.params) for item in _matching(options.controls, chosen)}
    rows = {tally: list(tally.rows(arms, rule, against)) for tally in tallies}
    unsure = [tally for tally in left if any(row.verdict == "unsure" for row in rows[tally])]
    for tally in tallies:
        _save(workspace, tally, arms)
        for row in rows[tally]:
            is_control = selection.label(row.name, row.params) in controls
            findings.rows.append(row.model_copy(update={"control": is_control}))
    if rounds.out_of_time or (live and live.out_of_time):
        workspace.note("suite.out_of_time", minutes=workspace.site.limits.measure_seconds / 60)
    if unsure and not rounds.filtering and len(left) > 1:
        workspace.note("suite.unfiltered")
    if apart := [tally for tally in unsure if live and tally in live.given_up]:
        workspace.note("suite.timed_apart", name=apart[0].names[0], others=len(apart) - 1)
    return findings


def _first_runs(
    workspace: Workspace, sides: SuiteSides, options: Options
) -> tuple[CommandLine, list[str], list[Run]]:
    """Find out what the suite holds. Returns the command that worked, and the flags it selected with."""
    tool = TOOLS.get(sides.suite.format or "")
    if tool is None:
        known = ", ".join(TOOLS)
        raise JobError("config", f"There is no format called {sides.suite.format}. The formats are: {known}.")
    command = CommandLine(sides.suite.run, tool)
    workspace.report(f"{sides.name}, first run")

    def run_all(line: CommandLine, narrowing: Sequence[str]) -> list[Run]:
        flags = [*line.pace(tool.seconds[0]), *narrowing]
        runs = ToolRuns(workspace, sides, line)
        return [runs.run(arm, flags, keep=True) for arm in range(len(sides.copies))]

    if options.filters and (narrowing := command.search([*options.filters, *options.controls])):
        runs = run_all(command, narrowing)
        if all(_matching(options.filters, list(run.series.values())) for run in runs):
            return command, narrowing, runs
    narrowing = [flag for flag in tool.everything if tool.everything[0] not in command.run]
    runs = run_all(command, narrowing)
    if all(run.failure for run in runs) and command.takes_flags and command.pace(1):
        command, narrowing = CommandLine(command.run, Tool(suffix=tool.suffix, native=tool.native)), []
        runs = run_all(command, narrowing)
        if not any(run.failure for run in runs):
            workspace.note("suite.flags_refused")
    for run in reversed(runs):
        if run.failure:
            raise run.failure
    return command, narrowing, runs


def _matching(patterns: Sequence[str], series: Sequence[Series]) -> list[Series]:
    return [item for item in series if selection.matches(patterns, item.name, item.params, [item.own_name])]


def _choose(first_runs: Sequence[Run], options: Options) -> list[Series]:
    """Every benchmark that --filter wants, once, in the last arm's order."""
    found: dict[Key, Series] = {}
    for run in reversed(first_runs):
        for key, item in run.series.items():
            if key not in found or found[key].problem:
                found[key] = item
    chosen = list(found.values())
    for option, patterns in (("--filter", options.filters), ("-control", options.controls)):
        if patterns and not _matching(patterns, chosen):
            raise selection.no_match(option, patterns, (item.name for item in chosen))
    return _matching([*options.filters, *options.controls], chosen) if options.filters else chosen


def _families(chosen: Sequence[Series], against: tuple[str, str] | None) -> list[list[Series]]:
    found = selection.families(chosen, lambda item: (repr((item.name, *item.key[1:])), item.params), against)
    if against and len(found) == len(chosen):
        raise JobError("config", f"-ratio finds no benchmarks that differ only in {against[0]}.")
    return found


def _typical_control(tallies: Sequence[Tally]) -> list[Comparison]:
    """The median, since the worst of hundreds says more about their number than about the machine."""
    timed = (tally for tally in tallies if tally.family[0].metric in ("time", "throughput"))
    controls = sorted(
        (each.pooled.control for each in timed if each.pooled.control.base), key=Comparison.scatter
    )
    return controls[len(controls) // 2 :][:1]


def _save(workspace: Workspace, tally: Tally, arms: Sequence[str]) -> None:
    items = {item.key: item.model_dump(include={"name", "params", "metric", "unit"}) for item in tally.family}
    save_turns(workspace.out, [{**items[key], "arm": arms[arm]} for key, arm in tally.subjects], tally.pooled)
    if tally.pooled.contradicted:
        workspace.note("measure.attempts_disagree", name=tally.family[0].own_name)
