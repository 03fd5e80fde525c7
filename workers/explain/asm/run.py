"""Finds the code that a job built on each arm, and compares it with the baseline's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from workers.build.binaries import linked_files
from workers.build.project import Side
from workers.explain.asm.bytecode import bytecode
from workers.explain.asm.code import Code
from workers.explain.asm.diff import Pair, align, changed_pairs
from workers.explain.asm.jit import jit_code
from workers.explain.asm.machine import machine_code
from workers.explain.context import Context
from workers.explain.names import LOOP
from workers.languages.program import Program
from workers.measure.cases import select_cases
from workers.model.errors import JobError
from workers.model.explain import ASM_FILE, AsmData, AsmSummary, CodeDiff, CodeKind

MAX_SUMMARISED = 20
MAX_DIFFS = 300
MAX_DIFF_LINES = 60_000
MAX_FILES = 50
_HARNESS = re.compile(r"benchbot|^__wrap_main$|^_start$")


def run_asm(context: Context) -> tuple[AsmSummary, ...]:
    names = [side.arm.name for side in context.sides]
    summaries, pages = [], []
    for kind, arms in _listings(context):
        for position in range(1, len(arms)) or [0]:
            compared, pairs = changed_pairs(arms[0] if position else [], arms[position])
            if not position:
                pairs.sort(key=lambda pair: not (pair[1] and pair[1].name.startswith("bench_")))
            diffs = _diffs(context, pairs, MAX_DIFF_LINES // len(arms))
            summary = AsmSummary(
                arm=names[position],
                baseline=names[0] if position else None,
                kind=kind,
                compared=compared,
                changed=len(pairs),
                functions=tuple(diff.change for diff in diffs[:MAX_SUMMARISED]),
            )
            if compared:
                summaries.append(summary)
                pages.append(diffs)
    if not summaries:
        raise JobError(
            "explain", "There is no code to compare. Name what the build makes under [asm] binaries."
        )
    (context.workspace.out / ASM_FILE).write_text(
        AsmData(arms=tuple(pages)).model_dump_json(), encoding="utf-8"
    )
    return tuple(summaries)


def _diffs(context: Context, pairs: Sequence[Pair], room: int) -> tuple[CodeDiff, ...]:
    diffs = []
    for pair in pairs[:MAX_DIFFS]:
        context.workspace.raise_if_stopped()
        diffs.append(align(*pair))
        room -= len(diffs[-1].lines)
        if room < 0:
            break
    return tuple(diffs)


def _listings(context: Context) -> Iterator[tuple[CodeKind, list[list[Code]]]]:
    """Each kind of code that the job has, with the functions of every arm."""
    workspace, snippet = context.workspace, context.spec.snippet
    language = snippet.language if snippet else None
    if broken := [program.side.arm.name for program in context.programs if program.failure]:
        raise JobError("explain", f"The snippet did not build on {broken[0]}.")
    machine = _built_files(context)
    if language in ("c", "cpp", "rust"):
        for functions, program in zip(machine, context.programs, strict=True):
            functions += _snippet_code(context, program)
    if language == "python" or (context.suite_sides and context.sides[0].recipe.python):
        yield "bytecode", bytecode(workspace, context.sides, snippet)
    if language == "csharp":
        options = context.spec.options
        cases = select_cases(context.programs, options).timed
        yield "jit", jit_code(context.programs, cases, options.budget_seconds)
    yield "machine", machine


def _built_files(context: Context) -> list[list[Code]]:
    """The code of the configured binaries, or else of all that a suite's build linked."""
    sides, patterns = context.sides, context.config.asm.binaries
    trees = [side.tree for side in sides]
    if context.suite_sides and not context.config.build:
        # The suite's own command did the building.
        trees = [copy.tree for copy in context.suite_sides.copies]
    if patterns and sides[0].recipe.sha:
        paths = [_matching(side, tree, patterns) for side, tree in zip(sides, trees, strict=True)]
    else:
        paths = [sorted(linked_files(tree)) if context.suite_sides else [] for tree in trees]
    if max(map(len, paths)) > MAX_FILES:
        raise JobError("explain", f"There are over {MAX_FILES} binaries. Name fewer under [asm] binaries.")
    return [
        [code for path in own for code in machine_code(context.workspace, side.arm.name, tree, path, path)]
        for side, tree, own in zip(sides, trees, paths, strict=True)
    ]


def _matching(side: Side, tree: Path, patterns: Sequence[str]) -> list[str]:
    paths: dict[Path, None] = {}
    for pattern in patterns:
        inside = pattern.strip("./") and not pattern.startswith("/") and ".." not in Path(pattern).parts
        # A library and its versioned links are one file.
        found = [path.resolve() for path in sorted(tree.glob(pattern)) if path.is_file()] if inside else []
        found = [path.relative_to(tree) for path in found if path.is_relative_to(tree)]
        if not found:
            raise JobError("explain", f"{pattern} under [asm] binaries matches no file on {side.arm.name}.")
        paths |= dict.fromkeys(found)
    return list(map(str, paths))


def _snippet_code(context: Context, program: Program) -> list[Code]:
    workspace, side, binary = context.workspace, program.side, program.binaries[0]
    functions = [
        replace(code, name=f"{code.name.removeprefix(f'{LOOP}_')} (timed loop)")
        if LOOP in code.name
        else code
        for code in machine_code(workspace, side.arm.name, binary.parent, binary.name, "")
        if code.name.startswith(LOOP) or not _HARNESS.search(code.name)
    ]
    # The project's shared libraries that the snippet links, unless the config names the binaries.
    for path in () if context.config.asm.binaries else sorted(set(program.fixed_code) - {binary.name}):
        functions += machine_code(workspace, side.arm.name, side.root, path, path.removeprefix("tree/"))
    return functions
