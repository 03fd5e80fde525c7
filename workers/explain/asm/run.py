"""Compares each arm's code with the baseline's."""

from collections.abc import Iterator, Sequence

from workers.explain.asm.built import built_code
from workers.explain.asm.bytecode import bytecode
from workers.explain.asm.code import Code
from workers.explain.asm.diff import Pair, align, changed_pairs
from workers.explain.asm.jit import jit_code
from workers.explain.context import Context
from workers.measure.cases import select_cases
from workers.model.errors import JobError
from workers.model.explain import ASM_FILE, AsmData, AsmSummary, CodeDiff, CodeKind

MAX_SUMMARISED = 20
MAX_DIFFS = 300
MAX_DIFF_LINES = 60_000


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
    if language == "python" or (context.suite_sides and context.sides[0].recipe.python):
        yield "bytecode", bytecode(workspace, context.sides, snippet)
    if language == "csharp":
        options = context.spec.options
        cases = select_cases(context.programs, options).timed
        yield "jit", jit_code(context.programs, cases, options.budget_seconds)
    yield "machine", built_code(context)
