"""Profiles the benchmarks that changed most, on every arm."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from workers.build.parallel import in_parallel
from workers.build.workspace import Workspace
from workers.explain.context import Context
from workers.explain.profile import counters
from workers.explain.profile.benchmarks import Benchmark, measured_time, most_changed_first
from workers.explain.profile.moved import MAX_MOVED, moved_most
from workers.explain.profile.perf import DotnetSampler, NativeSampler
from workers.explain.profile.pyspy import PythonSampler
from workers.explain.profile.sampler import Sampler
from workers.explain.profile.samples import Samples
from workers.explain.profile.stretches import sample_arms
from workers.measure.selection import label
from workers.model.errors import JobError
from workers.model.explain import PROFILE_FILE, HotCode, Profile, ProfileData, ProfileSummary
from workers.model.results import Row
from workers.recipes import PYTHON_TOOL

MAX_PROFILES = 16
MAX_STACKS = 1000
SHORTEST_SECONDS, LONGEST_SECONDS = 0.5, 3.0
# Of the time spent sampling.
COUNTING_SHARE = 1 / 3
# py-spy notices a new process only after a tenth of a second.
SHORTEST_PYTHON_COMMAND_NS = 0.5e9
SAMPLERS: dict[str, type[Sampler]] = {"python": PythonSampler, "csharp": DotnetSampler}


class _Observed(NamedTuple):
    samples: Samples
    hot_code: list[HotCode]
    counters: dict[str, float | None]


def run_perf(context: Context) -> tuple[ProfileSummary, ...]:
    workspace = context.workspace
    if workspace.site.emulate or not workspace.site.allow_profiling:
        workspace.note("explain.emulated" if workspace.site.emulate else "explain.profiling_off")
        return ()
    sampler = _sampler(context)
    events = {}
    if shutil.which("perf"):
        events = counters.usable_events(workspace, context.spec.options.perf_events)
    elif sampler is PythonSampler:
        workspace.note("explain.no_perf")
    else:
        raise JobError("explain", "This runner has no perf. Install it, as linux-perf or linux-tools.")
    benchmarks = most_changed_first(context)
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


def _sampler(context: Context) -> type[Sampler]:
    if context.spec.snippet:
        return SAMPLERS.get(context.spec.snippet.language, NativeSampler)
    assert context.suite_sides
    suite = context.suite_sides.suite
    lasts = suite.format or all((row.value or 0) > SHORTEST_PYTHON_COMMAND_NS for row in context.rows)
    return PythonSampler if lasts and PYTHON_TOOL.search(suite.run) else NativeSampler


def _compare(
    context: Context, benchmark: Benchmark, number: int, kind: type[Sampler], events: dict[str, bool]
) -> Iterator[tuple[ProfileSummary, tuple[Profile, ...]]]:
    workspace, title = context.workspace, label(benchmark.name, benchmark.params)
    names = {arm: context.sides[arm].arm.name for arm in benchmark.workloads}
    found = {arm: benchmark.rows.get(name) for arm, name in names.items() if arm}
    rows = {arm: row for arm, row in found.items() if row and row.base and row.value}
    workspace.report(f"profile of {title}")
    observed, profiles = _observe(context, benchmark, rows, kind, events), {}
    for arm, (samples, hot_code, counted) in observed.items():
        if not samples.stacks:
            workspace.note("explain.no_samples", name=title, arm=names[arm])
            continue
        stem = f"{number}-{benchmark.name[:60]}-{arm + 1}-{names[arm][:40]}"
        profiles[arm] = Profile(
            arm=names[arm],
            stacks=_largest_stacks(samples),
            hot_code=tuple(hot_code),
            counters=counted,
            time=measured_time(benchmark.rows, names[arm], arm),
            folded_file=_write_folded(workspace, stem, samples),
        )
    for arm in [arm for arm in profiles if arm] or profiles:
        base, samples = profiles.get(0) if arm else None, observed[arm].samples
        timed = base is not None and arm in rows
        summary = ProfileSummary(
            name=benchmark.name,
            params=dict(benchmark.params),
            arm=names[arm],
            baseline=base.arm if base else None,
            timed=timed,
            moved=moved_most(observed[0].samples, samples, rows[arm]) if timed else (),
            hottest=tuple(samples.shares().items())[:MAX_MOVED],
        )
        yield summary, (base, profiles[arm]) if base else (profiles[arm],)


def _observe(
    context: Context,
    benchmark: Benchmark,
    rows: Mapping[int, Row],
    kind: type[Sampler],
    events: dict[str, bool],
) -> dict[int, _Observed]:
    workspace, options, arms = context.workspace, context.spec.options, list(benchmark.workloads)
    longest = min(max(options.budget_seconds / 10, SHORTEST_SECONDS), LONGEST_SECONDS)
    with ExitStack() as held:
        started = in_parallel(lambda start: held.enter_context(start()), benchmark.workloads.values())
        workloads = dict(zip(arms, started, strict=True))
        found = sample_arms(lambda: {arm: kind(workspace, workloads[arm]) for arm in arms}, rows, longest)
        samplers = list(found.values())
        hot_code = in_parallel(kind.hot_code, samplers)
        # Events that were asked for may be rare, or so many that they take turns on the counters.
        sampled = [longest if options.perf_events else min(each.done.seconds, longest) for each in samplers]
        turns = [(workload, COUNTING_SHARE * each) for workload, each in zip(started, sampled, strict=True)]
        counted = counters.count(workspace, turns, events)
    return {arm: _Observed(samplers[at].samples, hot_code[at], counted[at]) for at, arm in enumerate(arms)}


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
