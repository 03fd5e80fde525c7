"""Which cells became more accurate, and which less."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from workers.model.costmodel import CellData, Counts, Matrix, Reading, WorstCell

WORST_CELLS = 10


def count_cells(matrix: Matrix, arms: Sequence[str]) -> Iterator[Counts]:
    for arm, name in enumerate(arms):
        differences = [_reading(cell, arm).difference for cell in matrix.cells]
        changes = Counter(_change(cell, arm) for cell in matrix.cells)
        yield Counts(
            configuration=matrix.configuration,
            arm=name,
            cells=len(differences),
            exact=differences.count(0),
            unsupported=differences.count(None),
            **{change: count for change, count in changes.items() if change},
        )


def worst_cells(matrices: Sequence[Matrix], arms: Sequence[str]) -> list[WorstCell]:
    """One cell for each instruction, since a single cause usually spoils a whole row of types."""
    candidates = [
        (_loss(cell, arm), matrix, cell, arm)
        for matrix in matrices
        for cell in matrix.cells
        for arm in range(1, len(arms)) or [0]
    ]
    worst: dict[tuple[str, int], WorstCell] = {}
    for loss, matrix, cell, arm in sorted(candidates, key=lambda candidate: -candidate[0]):
        if loss <= 0 or len(worst) == WORST_CELLS:
            break
        if (cell.instruction, arm) not in worst:
            worst[cell.instruction, arm] = WorstCell(
                **cell.model_dump(include={"instruction", "variant", "type"}),
                configuration=matrix.configuration,
                arm=arms[arm],
                base=_figures(_reading(cell, 0)) if arm else None,
                value=_figures(_reading(cell, arm)),
            )
    return list(worst.values())


def _reading(cell: CellData, arm: int) -> Reading:
    return cell.readings[arm] or cell.readings[0] or Reading()


def _figures(reading: Reading) -> tuple[int, int] | None:
    return None if reading.code_size is None or reading.size is None else (reading.code_size, reading.size)


def _change(cell: CellData, arm: int) -> str | None:
    before, after = _reading(cell, 0).difference, _reading(cell, arm).difference
    if before is None:
        return None if after is None else "newly_supported"
    if after is None:
        return "newly_unsupported"
    if abs(after) == abs(before):
        return None
    return "more_accurate" if abs(after) < abs(before) else "less_accurate"


def _loss(cell: CellData, arm: int) -> float:
    """On the baseline itself, the loss against a perfect model."""
    before, after = _reading(cell, 0).difference, _reading(cell, arm).difference
    if before is None:
        return 0
    if after is None:
        return math.inf
    return abs(after) - (abs(before) if arm else 0)
