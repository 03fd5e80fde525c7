"""The pages of -asm and -perf, drawn from the data files that a job leaves beside its results."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from templates import html
from templates.markdown import printable
from templates.view import columns, numbers
from workers.model.explain import (
    ASM_FILE,
    MAX_DATA_BYTES,
    PROFILE_FILE,
    AsmData,
    CodeDiff,
    Profile,
    ProfileData,
)
from workers.model.results import Results

ASM_PAGE = "asm.html"
PROFILE_PAGE = "profile.html"
CONTEXT_LINES = 5
HOT_FUNCTIONS = 25

Data = TypeVar("Data", bound=BaseModel)
Lines = Sequence[tuple[str | None, str | None]]
log = logging.getLogger(__name__)


def write_explain_pages(results: Results, out: Path) -> None:
    if results.asm:
        code = _read(out / ASM_FILE, AsmData)
        arms = list(zip(results.asm, code.arms if code else (), strict=False))
        _write(out / ASM_PAGE, arms=arms, runs=_runs)
    if results.perf:
        profiles = _read(out / PROFILE_FILE, ProfileData)
        benchmarks = list(zip(results.perf, profiles.benchmarks if profiles else (), strict=False))
        flames = [[_flame_data(profile) for profile in sides] for _, sides in benchmarks]
        _write(out / PROFILE_PAGE, benchmarks=benchmarks, flames=flames, hot_functions=_hot_functions)


def _read(file: Path, shape: type[Data]) -> Data | None:
    """An upload may lack the file or hold anything in it. The page then says so, and the report stands."""
    try:
        with file.open("rb") as opened:
            return shape.model_validate_json(opened.read(MAX_DATA_BYTES))
    except (OSError, ValidationError) as error:
        log.warning("Cannot read %s: %.300s", file.name, error)
        return None


def _write(page: Path, **values: object) -> None:
    jinja = html.environment()
    jinja.filters.update(measurement=numbers.measurement, describe=columns.describe, printable=printable)
    page.write_text(jinja.get_template(f"pages/{page.name}.j2").render(values), encoding="utf-8")


def _runs(diff: CodeDiff) -> list[tuple[bool, Lines]]:
    """(folded, lines): a long stretch without a difference is folded."""
    near = {
        at + step
        for at, (old, new) in enumerate(diff.lines)
        if old != new
        for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)
    }
    runs: list[tuple[bool, list[tuple[str | None, str | None]]]] = []
    for at, line in enumerate(diff.lines):
        if not runs or runs[-1][0] != (at not in near):
            runs.append((at not in near, []))
        runs[-1][1].append(line)
    return [(folded and len(lines) > CONTEXT_LINES, lines) for folded, lines in runs]


def _hot_functions(sides: Sequence[Profile]) -> list[tuple[str, list[tuple[float, float]]]]:
    """(function, [(own share, share with its callees) on each side]), the hottest first."""
    tallies = []
    for profile in sides:
        own: Counter[str] = Counter()
        inside: Counter[str] = Counter()
        for stack, count in profile.stacks:
            own.update(dict.fromkeys(stack[-1:], count))
            inside.update(dict.fromkeys(stack, count))
        tallies.append((own, inside, own.total() or 1))
    shares = {
        function: [(own[function] / total, inside[function] / total) for own, inside, total in tallies]
        for _, seen, _ in tallies
        for function in seen
    }
    return sorted(shares.items(), key=lambda item: max(item[1]), reverse=True)[:HOT_FUNCTIONS]


def _flame_data(profile: Profile) -> dict[str, object]:
    stacks = [[list(map(printable, stack)), count] for stack, count in profile.stacks]
    return {"arm": printable(profile.arm), "time": profile.time, "stacks": stacks}
