"""What the driver says a snippet holds, turned into the engine's functions."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from workers.languages.csharp.assemblies import USE_A_SUITE
from workers.languages.program import Function, Grid
from workers.model.base import Value
from workers.model.errors import JobError

# Joins the names, and the values, of arguments that vary together.
TOGETHER = "\0"
LONGEST_VALUE = 60


class Axis(Value):
    names: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Steering(Value):
    name: str
    runtime: str | None
    strategy: str | None


class Method(Value):
    # How the driver finds it again.
    address: tuple[str, str]
    space: str
    owner: str
    name: str
    description: str | None
    timed: bool
    baseline: bool
    operations: int
    axes: tuple[Axis, ...]
    problem: str | None
    uncompiled: int | None
    cleans_up: bool
    categories: tuple[str, ...]
    memory: bool
    hidden: tuple[str, ...]
    # Patterns for DOTNET_JitDisasm.
    disassemble: tuple[str, ...]
    steering: tuple[Steering, ...]


class Listing(Value):
    toolchain: str
    # What the entry point passed to BenchmarkRunner.
    arguments: tuple[str, ...]
    methods: tuple[Method, ...]


class Cases(Grid):
    """A grid in which one axis may stand for several arguments."""

    def __getitem__(self, index: Any) -> Any:
        case = super().__getitem__(index)
        if isinstance(index, slice):
            return case
        pairs = (zip(names.split(TOGETHER), row.split(TOGETHER), strict=False) for names, row in case.items())
        return {name: value for pair in pairs for name, value in pair}


def functions_of(methods: Sequence[Method], uncompiled: Sequence[str]) -> list[Function]:
    symbols = _distinct(".".join(filter(None, [each.space, each.owner, each.name])) for each in methods)
    several = len({each.owner for each in methods}) > 1
    names = _distinct(f"{each.owner}." * several + (each.description or each.name) for each in methods)
    baselines = [(each, symbol) for each, symbol in zip(methods, symbols, strict=True) if each.baseline]
    excerpts: dict[int | None, str] = dict(enumerate(uncompiled))
    return [
        Function(
            symbol=symbol,
            name=name,
            cases=Cases({TOGETHER.join(axis.names): _values(axis) for axis in method.axes if axis.names}),
            timed=method.timed,
            aliases=(method.name, method.owner, f"{method.owner}.{method.name}", *method.categories),
            operations_per_call=method.operations,
            problem="it does not compile" if method.uncompiled is not None else method.problem,
            excerpt=excerpts.get(method.uncompiled, ""),
            baseline=_baseline(method, baselines),
        )
        for method, symbol, name in zip(methods, symbols, names, strict=True)
    ]


def steering_without_effect(methods: Sequence[Method], runtimes: Iterable[str]) -> list[str]:
    """Attributes to name in a note. Raises for a job that asks for what the arms do not give."""
    steering = [each for method in methods for each in method.steering]
    for job in steering:
        if job.strategy == "ColdStart":
            problem = f"[{job.name}] asks for RunStrategy.ColdStart, but snippets are measured warm."
            raise JobError("config", f"{problem} {USE_A_SUITE}")
    asked = {job.runtime: job.name for job in steering if job.runtime not in (None, "HostProcess")}
    monikers = []
    for runtime, name in asked.items():
        version = re.fullmatch(r"Net([89]|\d\d(?=_))_?0", str(runtime))
        if version is None:
            problem = f"[{name}] asks for RuntimeMoniker.{runtime}, but snippets run on .NET 8 and later."
            raise JobError("config", f"{problem} {USE_A_SUITE}")
        monikers.append(f"net{version[1]}.0")
    if not set(monikers) <= set(runtimes):
        jobs = ", ".join(f"[{name}(RuntimeMoniker.{runtime})]" for runtime, name in asked.items())
        advice = f"Add --runtimes {' '.join(monikers)} to the command, or remove the attribute."
        raise JobError("config", f"The command chooses runtimes, so {jobs} cannot. {advice}")
    return list(dict.fromkeys(f"[{each.name}]" for each in steering if each.runtime not in asked))


def _baseline(method: Method, baselines: Sequence[tuple[Method, str]]) -> str | None:
    """A class may have a baseline for each category."""
    own = [(each, symbol) for each, symbol in baselines if each.address[0] == method.address[0]]
    matching = [symbol for each, symbol in own if len(own) == 1 or each.categories == method.categories]
    return matching[0] if matching and method.timed else None


def _values(axis: Axis) -> list[str]:
    def shown(value: str) -> str:
        value = value.replace(TOGETHER, r"\0")
        return value if len(value) <= LONGEST_VALUE else f"{value[: LONGEST_VALUE - 20]}… [{len(value)}]"

    return _distinct(TOGETHER.join(map(shown, row)) for row in axis.rows)


def _distinct(texts: Iterable[str]) -> list[str]:
    """Overloads, and values that print alike, get a number."""
    seen: Counter[str] = Counter()
    numbered = []
    for text in texts:
        seen[text] += 1
        numbered.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
    return numbered
