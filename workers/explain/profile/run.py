"""Profiles the benchmarks that changed most, on every arm."""

import math
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from workers.build.workspace import Workspace
from workers.explain.context import Context
from workers.explain.profile import counters
from workers.explain.profile.jit_map import jit_env
from workers.explain.profile.moved import MAX_MOVED, moved_most
from workers.explain.profile.perf import sample_dotnet, sample_native
from workers.explain.profile.pyspy import sample_python
from workers.explain.profile.samples import Samples
from workers.explain.profile.workload import Workload, snippet_workload, suite_workload
from workers.languages.program import Function
from workers.measure.cases import select_cases
from workers.measure.driver import Subject
from workers.measure.schedule import new_seed
from workers.measure.selection import label
from workers.model.errors import JobError
from workers.model.explain import PROFILE_FILE, Profile, ProfileData, ProfileSummary
from workers.model.results import Row
from workers.recipes import PYTHON_TOOL

MAX_PROFILES = 16
MAX_STACKS = 1000
SHORTEST_SECONDS, LONGEST_SECONDS = 0.5, 3.0
# py-spy notices a new process only after a tenth of a second.
SHORTEST_PYTHON_COMMAND_NS = 0.5e9

Sampler = Callable[[Workspace, Workload, float], Samples]
SAMPLERS: dict[str, Sampler] = {"python": sample_python, "csharp": sample_dotnet}


@dataclass(frozen=True)
class _Benchmark:
    name: str
    params: Mapping[str, str]
    # By the arm's position, for the arms where it ran.
    workloads: Mapping[int, Callable[[], AbstractContextManager[Workload]]]
    # By the arm's name. A tool's suite has none, because it is profiled as a whole.
    rows: Mapping[str, Row]


def run_perf(context: Context) -> tuple[ProfileSummary, ...]:
    workspace = context.workspace
    if workspace.site.emulate or not workspace.site.allow_profiling:
        workspace.note("explain.emulated" if workspace.site.emulate else "explain.profiling_off")
        return ()
    sampler = _sampler(context)
    events = {}
    if shutil.which("perf"):
        events = counters.usable_events(workspace, context.spec.options.perf_events)
    elif sampler is sample_python:
        workspace.note("explain.no_perf")
    else:
        raise JobError("explain", "This runner has no perf. Install it, as linux-perf or linux-tools.")
    benchmarks = sorted(_benchmarks(context), key=_interest, reverse=True)
    room = max(1, MAX_PROFILES // len(context.sides))
    if len(benchmarks) > room:
        workspace.note("explain.profiled_some", shown=room, count=len(benchmarks))
    found = [
        pair
        for number, benchmark in enumerate(benchmarks[:room], 1)
        for pair in _compare(context, benchmark, number, sampler, events)
    ]
    data = ProfileData(benchmarks=tuple(profiles for _, profiles in found))
    (workspace.out / PROFILE_FILE).write_text(data.model_dump_json(), encoding="utf-8")
    return tuple(summary for summary, _ in found)


def _sampler(context: Context) -> Sampler:
    if context.spec.snippet:
        return SAMPLERS.get(context.spec.snippet.language, sample_native)
    assert context.suite_sides
    suite = context.suite_sides.suite
    lasts = suite.format or all((row.value or 0) > SHORTEST_PYTHON_COMMAND_NS for row in context.rows)
    return sample_python if lasts and PYTHON_TOOL.search(suite.run) else sample_native


def _benchmarks(context: Context) -> Iterator[_Benchmark]:
    rows: dict[str, dict[str, Row]] = {}
    for row in context.rows:
        if row.metric == "time" and not row.against:
            rows.setdefault(label(row.name, row.params), {})[row.arm] = row
    if sides := context.suite_sides:
        workloads = {arm: partial(suite_workload, sides, arm) for arm in range(len(sides.copies))}
        yield _Benchmark(sides.name, {}, workloads, {} if sides.suite.format else rows[sides.name])
        return
    options, seed = context.spec.options, new_seed()
    for case in select_cases(context.programs, options).timed:
        own = rows.get(label(case.function.name, case.params), {})
        starters = {}
        for arm, program in enumerate(context.programs):
            function = program.find(case.function)
            if isinstance(function, Function) and (not own or _time(own, program.side.arm.name, arm)):
                env = jit_env(program.session) if _sampler(context) is sample_dotnet else {}
                subject = Subject(program, function, case.index)
                starters[arm] = partial(snippet_workload, subject, seed, options.budget_seconds, env)
        if starters:
            yield _Benchmark(case.function.name, case.params, starters, own)


def _time(rows: Mapping[str, Row], name: str, arm: int) -> float | None:
    if name in rows:
        return rows[name].value
    return next((row.base for row in rows.values() if row.base and not arm), None)


def _interest(benchmark: _Benchmark) -> tuple[bool, float]:
    rows = benchmark.rows.values()
    claimed = any(row.verdict in ("faster", "slower") for row in rows)
    return claimed, max((abs(math.log(row.ratio or 1)) for row in rows), default=0)


def _compare(
    context: Context, benchmark: _Benchmark, number: int, sampler: Sampler, events: dict[str, bool]
) -> Iterator[tuple[ProfileSummary, tuple[Profile, ...]]]:
    workspace, title = context.workspace, label(benchmark.name, benchmark.params)
    seconds = min(max(context.spec.options.budget_seconds / 10, SHORTEST_SECONDS), LONGEST_SECONDS)
    samples, profiles = {}, {}
    for arm, start in benchmark.workloads.items():
        name = context.sides[arm].arm.name
        workspace.report(f"profile of {title} on {name}")
        with start() as workload:
            found = sampler(workspace, workload, seconds)
            counted = counters.count(workspace, workload, events, seconds / 3)
        if not found.stacks:
            workspace.note("explain.no_samples", name=title, arm=name)
            continue
        samples[arm] = found
        profiles[arm] = Profile(
            arm=name,
            stacks=_largest_stacks(found),
            hot_code=tuple(found.hot_code),
            counters=counted,
            time=_time(benchmark.rows, name, arm),
            folded_file=_write_folded(
                workspace, f"{number}-{benchmark.name[:60]}-{arm + 1}-{name[:40]}", found
            ),
        )
    for arm in [arm for arm in profiles if arm] or profiles:
        base = profiles.get(0) if arm else None
        row = benchmark.rows.get(profiles[arm].arm)
        timed = bool(base and row and row.base and row.value)
        summary = ProfileSummary(
            name=benchmark.name,
            params=dict(benchmark.params),
            arm=profiles[arm].arm,
            baseline=base.arm if base else None,
            timed=timed,
            moved=moved_most(samples[0], samples[arm], row) if row and timed else (),
            hottest=tuple(samples[arm].shares().items())[:MAX_MOVED],
        )
        yield summary, (base, profiles[arm]) if base else (profiles[arm],)


def _largest_stacks(samples: Samples) -> tuple[tuple[tuple[str, ...], int], ...]:
    """The rarest are cut down to their two ends, which keeps every function's own share."""
    ranked = samples.stacks.most_common()
    kept = Samples()
    for rank, (stack, count) in enumerate(ranked):
        kept.add(stack if rank < MAX_STACKS or len(stack) < 4 else (stack[0], "[…]", stack[-1]), count)
    return tuple(kept.stacks.items())


def _write_folded(workspace: Workspace, stem: str, samples: Samples) -> str:
    name = f"profile/{re.sub(r'[^A-Za-z0-9_-]+', '_', stem)}.folded"
    lines = (
        f"{';'.join(' '.join(frame.replace(';', ':').split()) for frame in stack)} {count}\n"
        for stack, count in sorted(samples.stacks.items())
    )
    (workspace.out / name).parent.mkdir(exist_ok=True)
    (workspace.out / name).write_text("".join(lines), encoding="utf-8")
    return name
