"""The machine code that a job built on each arm."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from workers.build.binaries import linked_files
from workers.build.parallel import in_parallel
from workers.build.project import Side
from workers.build.sandbox import Access
from workers.explain.asm.code import Code
from workers.explain.asm.machine import machine_code
from workers.explain.context import Context
from workers.explain.names import LOOP
from workers.languages.program import Program
from workers.model.errors import JobError

MAX_FILES = 50
_HARNESS = re.compile(r"benchbot|^__wrap_main$|^_start$")


def built_code(context: Context) -> list[list[Code]]:
    return in_parallel(partial(_arm_code, context), range(len(context.sides)))


def _arm_code(context: Context, arm: int) -> list[Code]:
    functions, snippet = _project_code(context, arm), context.spec.snippet
    if snippet and snippet.language in ("c", "cpp", "rust"):
        functions += _snippet_code(context, context.programs[arm])
    return functions


def _project_code(context: Context, arm: int) -> list[Code]:
    """The code of the configured binaries, or else of all that a suite's build linked."""
    side, patterns = context.sides[arm], context.config.asm.binaries
    # With no build step, the suite's own command did the building.
    tree = (
        context.suite_sides.copies[arm].tree
        if context.suite_sides and not context.config.build
        else side.tree
    )
    if patterns and side.recipe.sha:
        paths = _matching(side, tree, patterns)
    else:
        paths = sorted(linked_files(tree)) if context.suite_sides else []
    if len(paths) > MAX_FILES:
        raise JobError("explain", f"There are over {MAX_FILES} binaries. Name fewer under [asm] binaries.")
    if not paths:
        return []
    with closing(context.workspace.session(side.arm.name, Access(read=(tree,)), tree, {})) as session:
        return [code for path in paths for code in machine_code(session, tree, path, path)]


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
    session, side, binary = program.session, program.side, program.binaries[0]
    functions = [
        replace(code, name=f"{code.name.removeprefix(f'{LOOP}_')} (timed loop)")
        if LOOP in code.name
        else code
        for code in machine_code(session, binary.parent, binary.name, "")
        if code.name.startswith(LOOP) or not _HARNESS.search(code.name)
    ]
    # The project's shared libraries that the snippet links, unless the config names the binaries.
    for path in () if context.config.asm.binaries else sorted(set(program.fixed_code) - {binary.name}):
        functions += machine_code(session, side.root, path, path.removeprefix("tree/"))
    return functions
