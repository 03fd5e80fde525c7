"""Which benchmarks --filter, -control and -ratio mean."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from workers.model.errors import JobError

Params = Mapping[str, str]
Item = TypeVar("Item")


def label(name: str, params: Params) -> str:
    return f"{name}({', '.join(f'{axis}={value}' for axis, value in params.items())})" if params else name


def matches(patterns: Iterable[str], name: str, params: Params, aliases: Iterable[str] = ()) -> bool:
    """Whether any glob matches the name, an alias, or either with its parameters, in any case."""
    spellings = [text.lower() for known in (name, *aliases) for text in (known, label(known, params))]
    return any(
        text == pattern.lower() or fnmatchcase(text, pattern.lower())
        for pattern in patterns
        for text in spellings
    )


def no_match(option: str, patterns: Iterable[str], names: Iterable[str]) -> JobError:
    known = list(dict.fromkeys(names))
    listed = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
    return JobError("config", f"{option} {' '.join(patterns)} matches no benchmark. There are: {listed}.")


def find_axis(ratio: tuple[str, str], grid: Iterable[Params]) -> tuple[str, str]:
    """The (axis, value) that -ratio names, spelled as the benchmarks spell it."""
    axes: dict[str, dict[str, None]] = {}
    for params in grid:
        for axis, value in params.items():
            axes.setdefault(axis, {})[value] = None
    axis_found = _spelled(ratio[0], axes)
    if axis_found is None:
        known = ", ".join(axes) or "none"
        raise JobError("config", f"-ratio names the parameter {ratio[0]}, but the parameters are: {known}.")
    value_found = _spelled(ratio[1], axes[axis_found])
    if value_found is None:
        known = ", ".join(list(axes[axis_found])[:20])
        raise JobError("config", f"-ratio names {axis_found}={ratio[1]}, but its values are: {known}.")
    return axis_found, value_found


def pivot_pairs(cases: Sequence[tuple[str, Params]], against: tuple[str, str]) -> list[tuple[int, int]]:
    """Indexes (baseline, other) of the cases that differ only in the axis."""
    axis, baseline_value = against
    baselines: dict[object, int] = {}
    others = []
    for index, (name, params) in enumerate(cases):
        if axis not in params:
            continue
        rest = (name, frozenset(item for item in params.items() if item[0] != axis))
        if params[axis] == baseline_value:
            baselines[rest] = index
        else:
            others.append((rest, index))
    return [(baselines[rest], index) for rest, index in others if rest in baselines]


def families(
    items: Sequence[Item], identify: Callable[[Item], tuple[str, Params]], against: tuple[str, str] | None
) -> list[list[Item]]:
    """With -ratio, each baseline followed by the items that differ from it only in that axis."""
    found = {index: [item] for index, item in enumerate(items)}
    for base, other in pivot_pairs(list(map(identify, items)), against) if against else ():
        found[base] += found.pop(other)
    return list(found.values())


def wanted_pairs(family: Sequence[Item], arms: int) -> list[tuple[tuple[Item, int], tuple[Item, int]]]:
    """(baseline, other): each arm against the first arm, then each item against the first item."""
    across_arms = [((item, 0), (item, arm)) for item in family for arm in range(1, arms)]
    return across_arms + [((family[0], arm), (item, arm)) for item in family[1:] for arm in range(arms)]


def _spelled(wanted: str, known: Mapping[str, object]) -> str | None:
    if wanted in known:
        return wanted
    # Reports write large powers of two this way.
    if (power := re.fullmatch(r"2\^(\d{1,2})", wanted)) and str(2 ** int(power[1])) in known:
        return str(2 ** int(power[1]))
    return next((name for name in known if name.lower() == wanted.lower()), None)
