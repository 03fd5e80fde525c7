"""The -costmodel pass: every configuration's cells, on every arm."""

from collections.abc import Sequence

from workers.explain.context import Context
from workers.explain.costmodel.arithmetic import integer_cells
from workers.explain.costmodel.arms import identity_of, own_bin, start_tools
from workers.explain.costmodel.configurations import CONFIGURATIONS, Configuration
from workers.explain.costmodel.ir import Cell, Type, module
from workers.explain.costmodel.readings import cached_readings
from workers.explain.costmodel.summary import count_cells, worst_cells
from workers.measure.selection import matches
from workers.model.costmodel import CellData, CostModelSummary, Matrix, Reading, data_file
from workers.model.errors import JobError


def run_costmodel(context: Context) -> CostModelSummary:
    workspace, arms = context.workspace, [side.arm.name for side in context.sides]
    chosen = _choose_cells(context)
    identities = [identity_of(context, side) for side in context.sides]
    # The first arm with some tools stands for all that have the same.
    tools = {
        identity: start_tools(context, context.sides[identities.index(identity)])
        for identity in dict.fromkeys(identities)
    }
    versions = {identity: each.version() for identity, each in tools.items()}
    same_tools = len(arms) > 1 and not any(own_bin(context, side) for side in context.sides)

    def read(configuration: Configuration, cells: Sequence[Cell]) -> list[list[Reading]]:
        found = {
            identity: cached_readings(workspace, each, identity, configuration, cells)
            for identity, each in tools.items()
        }
        return [found[identity] for identity in identities]

    matrices, skipped, reason = [], [], ""
    for configuration, cells in chosen.items():
        if problem := _problem(arms, read(configuration, [next(integer_cells(Type("i32")))])):
            workspace.log.write(f"{configuration.name}: {problem}")
            skipped.append(configuration.name)
            reason = problem
            continue
        workspace.report(f"cost model, {len(cells):,} cells for {configuration.name}")
        readings = read(configuration, cells)
        data = tuple(map(_cell_data, cells, zip(*readings, strict=True)))
        matrices.append(Matrix(configuration=configuration.name, cells=data))
        file = workspace.out / data_file(configuration.name)
        file.parent.mkdir(exist_ok=True)
        file.write_text(matrices[-1].model_dump_json(exclude_none=True), encoding="utf-8")
    if not matrices:
        raise JobError("explain", f"No configuration of the cost model can be compiled: {reason}.")
    return CostModelSummary(
        versions=tuple(versions[identity] for identity in identities),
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


def _problem(arms: Sequence[str], simplest: Sequence[Sequence[Reading]]) -> str | None:
    """Why the simplest cell fails, as it does where LLVM was built without the target."""
    for arm, (reading,) in zip(arms, simplest, strict=True):
        if reading.unsupported:
            return f"on {arm}, {reading.unsupported}"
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
