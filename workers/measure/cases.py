"""Which cases of a snippet run, and which are measured together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from workers.languages.program import Function, Program
from workers.measure import selection
from workers.model.errors import JobError
from workers.model.spec import Options

METHOD = "Method"
MAX_TIMED_CASES = 1000
MAX_CHECKED_CASES = 2_000_000


@dataclass(frozen=True)
class Case:
    function: Function
    index: int
    params: Mapping[str, str]

    def matches(self, patterns: Sequence[str]) -> bool:
        function = self.function
        return selection.matches(patterns, function.name, self.params, (function.symbol, *function.aliases))


@dataclass(frozen=True)
class Selected:
    timed: Sequence[Case]
    checks: Sequence[Function]


def select_cases(programs: Sequence[Program], options: Options) -> Selected:
    """A function's parameters are those of the first arm that can run it."""
    functions: dict[str, Function] = {}
    for program in programs:
        for function in program.functions:
            if function.symbol not in functions or functions[function.symbol].problem:
                functions[function.symbol] = function
    if not functions:
        raise JobError("build", "The snippet has no benchmark. Name a function bench_something.")
    for function in functions.values():
        if function.cases[MAX_CHECKED_CASES : MAX_CHECKED_CASES + 1]:
            raise JobError("config", f"{function.name} has more than {MAX_CHECKED_CASES:,} cases.")
    timed = [function for function in functions.values() if function.timed]
    checks = [function for function in functions.values() if not function.timed]
    if sum(len(function.cases) for function in timed) > MAX_TIMED_CASES:
        advice = "A check_ function compares outputs over a larger grid without timing it."
        raise JobError("config", f"The snippet has more than {MAX_TIMED_CASES:,} cases to time. {advice}")
    cases = [Case(function, *numbered) for function in timed for numbered in enumerate(function.cases)]
    for pattern in options.controls:
        if not any(case.matches([pattern]) for case in cases):
            raise selection.no_match("-control", [pattern], (function.name for function in timed))
    if options.filters:
        wanted = [case for case in cases if case.matches(options.filters)]
        checks = [check for check in checks if Case(check, 0, {}).matches(options.filters)]
        if not wanted and not checks:
            raise selection.no_match("--filter", options.filters, (each.name for each in functions.values()))
        cases = [case for case in cases if case.matches((*options.filters, *options.controls))]
    return Selected(cases, checks)


def group_by_baseline(cases: Sequence[Case]) -> list[list[Case]]:
    """Functions that share a baseline become the values of an axis, as if -ratio had named it."""
    groups: dict[object, list[Case]] = {}
    for case in cases:
        baseline = case.function.baseline or case.function.symbol
        group = groups.setdefault((baseline, frozenset(case.params.items())), [])
        group.insert(0 if case.function.symbol == baseline else len(group), case)
    grouped = []
    for group in groups.values():
        first = group[0].function
        if len(group) > 1 and first.symbol == first.baseline:
            owner = first.symbol.split(".")[-2]
            grouped.append([_as_method(case, owner) for case in group])
        else:
            grouped += [[case] for case in group]
    return grouped


def _as_method(case: Case, owner: str) -> Case:
    params = {**case.params, METHOD: case.function.name.removeprefix(f"{owner}.")}
    return Case(replace(case.function, name=owner), case.index, params)
