"""One job from start to end: fetch, build, measure, explain. Runners and `compare` both call it."""

import threading
from pathlib import Path

from workers.build.binaries import differing
from workers.build.builder import build_side
from workers.build.git.mirror import Mirror, mirror_folder
from workers.build.parallel import in_parallel
from workers.build.project import Side
from workers.build.workspace import Progress, Workspace
from workers.explain.context import Context
from workers.explain.passes import explain
from workers.keep import keep_workspace
from workers.languages.program import BrokenProgram, Program
from workers.languages.registry import program_builder
from workers.machine import detect_machine
from workers.measure.command_suite import measure_command
from workers.measure.rows import Findings
from workers.measure.snippet import measure_snippet
from workers.measure.suite_sides import SuiteSides
from workers.measure.tool_suite import measure_tool_suite
from workers.measure.verdict import withhold_controls, withhold_layout
from workers.model.config import CONFIG_FILE, RepoConfig, parse_config
from workers.model.errors import JobError
from workers.model.explain import needs_no_benchmark
from workers.model.results import RESULTS_FILE, Arm, Failure, Results
from workers.model.site import Site
from workers.model.spec import SNIPPET_FILES, JobSpec
from workers.recipes import plan_recipes


def run_job(spec: JobSpec, site: Site, out: Path, progress: Progress, cancel: threading.Event) -> Results:
    """Fills `out` with the artifacts. A failure is part of the results; only cancelling raises."""
    with Workspace(site, out, progress, cancel) as workspace:
        job = _Job(workspace, spec)
        failure = None
        try:
            job.run()
        except JobError as error:
            message = f"The runner's disk is full. {error.message}" if site.has_full_disk() else error.message
            workspace.log.write(f"{message}\n{error.excerpt}")
            failure = Failure(step=error.step, message=message, excerpt=error.excerpt)
        results = job.results(failure)
    (out / RESULTS_FILE).write_text(results.model_dump_json(indent=1), encoding="utf-8")
    return results


class _Job:
    """Holds what is known so far, so that a failure's report still names the commits."""

    def __init__(self, workspace: Workspace, spec: JobSpec) -> None:
        self._workspace = workspace
        self._spec = spec
        self._shas: list[str | None] = [None] * len(spec.arms)
        self._sides: list[Side] = []
        self._programs: list[Program] = []
        self._suite_sides: SuiteSides | None = None
        self._findings = Findings()
        self._explained: dict[str, object] = {}

    def run(self) -> None:
        workspace, spec = self._workspace, self._spec
        self._save_inputs()
        config = parse_config(spec.config)
        no_suite = spec.snippet or needs_no_benchmark(spec.options, config)
        suite = None if no_suite else config.choose_suite(spec.options.suite)
        self._build_sides(config, suite)
        try:
            if spec.snippet:
                self._measure_snippet()
            elif suite is not None:
                self._measure_suite(config, suite)
        finally:
            if spec.options.keep:
                keep_workspace(workspace, self._sides, self._programs)
        self._findings.rows, notes = withhold_controls(self._findings.rows)
        workspace.notes += notes
        built = (self._sides, self._programs, self._suite_sides)
        self._explained = explain(Context(workspace, spec, config, *built, self._findings.rows))

    def results(self, failure: Failure | None) -> Results:
        workspace, spec = self._workspace, self._spec
        if spec.options.without_effect:
            workspace.note("measure.without_effect", arguments=" ".join(spec.options.without_effect))
        toolchains = [program.toolchain for program in self._programs] or [""] * len(spec.arms)
        arms = zip(spec.arms, self._shas, toolchains, strict=True)
        results = Results(
            arms=tuple(Arm(name=arm.name, sha=sha, toolchain=tool, env=arm.env) for arm, sha, tool in arms),
            rows=tuple(self._findings.rows),
            checks=tuple(self._findings.checks),
            machine=detect_machine(workspace.site.emulate),
            threshold_percent=spec.options.threshold_percent,
            noise_floor=None if workspace.site.emulate else self._findings.noise_floor,
            show_columns=tuple({name for program in self._programs for name in program.show_columns}),
            hide_columns=tuple({name for program in self._programs for name in program.hide_columns}),
            notes=tuple(workspace.notes),
            failure=failure,
            seconds=workspace.seconds,
        )
        return results.model_copy(update=self._explained)

    def _save_inputs(self) -> None:
        spec, out = self._spec, self._workspace.out
        if spec.snippet:
            (out / SNIPPET_FILES[spec.snippet.language]).write_text(spec.snippet.code, encoding="utf-8")
        if spec.config:
            (out / CONFIG_FILE.removeprefix(".")).write_text(spec.config, encoding="utf-8")

    def _build_sides(self, config: RepoConfig, suite: str | None) -> None:
        workspace, spec, site = self._workspace, self._spec, self._workspace.site
        folder = mirror_folder(site.data_dir, spec.repo)
        mirror = Mirror(folder, spec.clone_url, site.git_token, site.allowed_hosts, workspace.cancel)
        with workspace.step("fetch"):
            self._shas = [mirror.resolve(arm.commit) if arm.commit else None for arm in spec.arms]
            recipes = plan_recipes(
                workspace, mirror, spec, config, config.suites.get(suite or ""), self._shas
            )
        with workspace.step("build"):
            jobs = zip(spec.arms, recipes, strict=True)
            self._sides = in_parallel(lambda job: build_side(workspace, mirror, *job), jobs)

    def _measure_snippet(self) -> None:
        workspace = self._workspace
        with workspace.step("build"):
            self._programs = in_parallel(self._build_program, self._sides)
            failures = [program.failure for program in self._programs if program.failure]
            if len(failures) == len(self._programs):
                last = failures[-1]
                others = " It fails on every side." if len(failures) > 1 else ""
                raise JobError(last.step, last.message + others, last.excerpt)
        with workspace.step("measure"):
            self._findings = measure_snippet(workspace, self._programs, self._spec.options)
        working = [program for program in self._programs if not program.failure]
        for program in working:
            program.finish()
        fixed = bool(differing([program.fixed_code for program in working]))
        self._allow_for_layout(all(program.varies_layout for program in working), fixed)

    def _build_program(self, side: Side) -> Program:
        assert self._spec.snippet
        try:
            return program_builder(self._spec.snippet.language)(self._workspace, side, self._spec)
        except JobError as error:
            self._workspace.raise_if_stopped()
            if error.step == "config":
                raise
            return BrokenProgram(side, error)

    def _measure_suite(self, config: RepoConfig, name: str) -> None:
        workspace = self._workspace
        with workspace.step("build"):
            sides = self._suite_sides = SuiteSides(workspace, self._sides, config, name)
        with workspace.step("measure"):
            measure = measure_tool_suite if sides.suite.format else measure_command
            self._findings = measure(workspace, sides, self._spec.options)
        if sides.layouts:
            self._allow_for_layout(sides.layouts.varied, sides.layouts.fixed)

    def _allow_for_layout(self, varied: bool, fixed: bool) -> None:
        if not self._spec.options.layout or self._workspace.site.emulate:
            return
        if fixed:
            self._findings.rows = withhold_layout(self._findings.rows)
            self._workspace.note("measure.layout_fixed")
        elif varied:
            self._workspace.note("measure.layout_varied")
