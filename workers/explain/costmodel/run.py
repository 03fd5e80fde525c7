"""The -costmodel pass: every configuration's cells, on every arm."""

from collections.abc import Sequence

from workers.build.project import Side
from workers.explain.context import Context
from workers.explain.costmodel.arithmetic import integer_cells
from workers.explain.costmodel.batches import read_cells
from workers.explain.costmodel.configurations import CONFIGURATIONS, Configuration
from workers.explain.costmodel.ir import Cell, Type, module
from workers.explain.costmodel.summary import count_cells, worst_cells
from workers.explain.costmodel.tools import Tools
from workers.measure.selection import matches
from workers.model.costmodel import CellData, CostModelSummary, Matrix, Reading, data_file
from workers.model.errors import JobError


def run_costmodel(context: Context) -> CostModelSummary:
    workspace, arms = context.workspace, [side.arm.name for side in context.sides]
    chosen = _choose_cells(context)
    tools = [_tools(context, side) for side in context.sides]
    versions = tuple(each.version() for each in tools)
    same_tools = len(arms) > 1 and not any(_has_own_tools(context, side) for side in context.sides)
    matrices, skipped, reason = [], [], ""
    for configuration, cells in chosen.items():
        if problem := _problem(tools, arms, configuration):
            workspace.log.write(f"{configuration.name}: {problem}")
            skipped.append(configuration.name)
            reason = problem
            continue
        readings = []
        for arm, each in zip(arms, tools, strict=True):
            workspace.report(f"cost model, {len(cells):,} cells for {configuration.name} on {arm}")
            readings.append(read_cells(each, configuration, cells))
        data = tuple(map(_cell_data, cells, zip(*readings, strict=True)))
        matrices.append(Matrix(configuration=configuration.name, cells=data))
        file = workspace.out / data_file(configuration.name)
        file.parent.mkdir(exist_ok=True)
        file.write_text(matrices[-1].model_dump_json(exclude_none=True), encoding="utf-8")
    if not matrices:
        raise JobError("explain", f"No configuration of the cost model can be compiled: {reason}.")
    return CostModelSummary(
        versions=versions,
        same_tools=same_tools,
        counts=tuple(counts for matrix in matrices for counts in count_cells(matrix, arms)),
        worst=tuple(worst_cells(matrices, arms)),
        skipped=tuple(skipped),
    )


def _choose_cells(context: Context) -> dict[Configuration, list[Cell]]:
    # Beside a snippet or a suite, --filter means its benchmarks.
    patterns = () if context.programs or context.suite_sides else context.spec.options.filters
    chosen = {}
    for configuration in CONFIGURATIONS:
        cells = [
            cell
            for cell in configuration.cells()
            if not patterns or matches(patterns, _path(configuration, cell), {}, [cell.instruction])
        ]
        if cells:
            chosen[configuration] = cells
    if not chosen:
        advice = "Name an instruction, such as sdiv, or match paths such as aarch64/int/sdiv/constant/v4i32."
        raise JobError("config", f"--filter {' '.join(patterns)} matches no cell of the cost model. {advice}")
    return chosen


def _path(configuration: Configuration, cell: Cell) -> str:
    return "/".join([configuration.name, cell.group, cell.instruction, cell.variant, cell.type.mangled])


def _has_own_tools(context: Context, side: Side) -> bool:
    return bool(context.config.costmodel.bin and side.recipe.sha)


def _tools(context: Context, side: Side) -> Tools:
    folder = context.workspace.folder("costmodel")
    session = side.session(context.workspace, write=[folder])
    session.env = {**session.env, **side.arm.env}
    own = side.tree / (context.config.costmodel.bin or "") if _has_own_tools(context, side) else None
    return Tools(session, folder, own)


def _problem(tools: Sequence[Tools], arms: Sequence[str], configuration: Configuration) -> str | None:
    """Why the simplest cell fails, as it does where LLVM was built without the target."""
    simplest = next(integer_cells(Type("i32")))
    for arm, each in zip(arms, tools, strict=True):
        if reason := read_cells(each, configuration, [simplest])[0].unsupported:
            return f"on {arm}, {reason}"
    return None


def _cell_data(cell: Cell, readings: Sequence[Reading]) -> CellData:
    return CellData(
        group=cell.group,
        instruction=cell.instruction,
        variant=cell.variant,
        type=cell.type.mangled,
        ir=module([cell]),
        readings=(readings[0], *(None if other == readings[0] else other for other in readings[1:])),
    )
