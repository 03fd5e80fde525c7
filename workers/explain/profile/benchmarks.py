"""What there is to profile in a job, and how to start each on each arm."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from workers.explain.context import Context
from workers.explain.profile.jit_map import jit_env
from workers.explain.profile.workload import Workload, snippet_workload, suite_workload
from workers.languages.program import Function
from workers.measure.cases import select_cases
from workers.measure.driver import Subject
from workers.measure.schedule import new_seed
from workers.measure.selection import label
from workers.model.results import Row


@dataclass(frozen=True)
class Benchmark:
    name: str
    params: Mapping[str, str]
    # By the arm's position, for the arms where it ran.
    workloads: Mapping[int, Callable[[], AbstractContextManager[Workload]]]
    # By the arm's name. A tool's suite has none, because it is profiled as a whole.
    rows: Mapping[str, Row]


def most_changed_first(context: Context) -> list[Benchmark]:
    return sorted(_benchmarks(context), key=_interest, reverse=True)


def measured_time(rows: Mapping[str, Row], name: str, arm: int) -> float | None:
    if name in rows:
        return rows[name].value
    return next((row.base for row in rows.values() if row.base and not arm), None)


def _benchmarks(context: Context) -> Iterator[Benchmark]:
    rows: dict[str, dict[str, Row]] = {}
    for row in context.rows:
        if row.metric == "time" and not row.against:
            rows.setdefault(label(row.name, row.params), {})[row.arm] = row
    if sides := context.suite_sides:
        workloads = {arm: partial(suite_workload, sides, arm) for arm in range(len(sides.copies))}
        yield Benchmark(sides.name, {}, workloads, {} if sides.suite.format else rows[sides.name])
        return
    assert context.spec.snippet
    options, seed = context.spec.options, new_seed()
    for case in select_cases(context.programs, options).timed:
        own = rows.get(label(case.function.name, case.params), {})
        starters = {}
        for arm, program in enumerate(context.programs):
            function = program.find(case.function)
            if isinstance(function, Function) and (not own or measured_time(own, program.side.arm.name, arm)):
                env = jit_env(program.session) if context.spec.snippet.language == "csharp" else {}
                subject = Subject(program, function, case.index)
                starters[arm] = partial(snippet_workload, subject, seed, options.budget_seconds, env)
        if starters:
            yield Benchmark(case.function.name, case.params, starters, own)


def _interest(benchmark: Benchmark) -> tuple[bool, float]:
    rows = benchmark.rows.values()
    claimed = any(row.verdict in ("faster", "slower") for row in rows)
    return claimed, max((abs(math.log(row.ratio or 1)) for row in rows), default=0)
