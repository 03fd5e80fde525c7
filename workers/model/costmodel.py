"""What -costmodel finds: a summary for results.json, and a data file for each configuration."""

from typing import Annotated, Literal

from pydantic import Field

from workers.model.base import Value

DATA_FOLDER = "costmodel"
COSTMODEL_PAGE = "costmodel.html"

Group = Literal["int", "fp", "castint", "castfp", "vec"]
ConfigurationName = Literal["aarch64", "aarch64-fp16", "aarch64-sve2", "x86-64-avx512"]
Count = Annotated[int, Field(ge=-(2**53), le=2**53)]


def data_file(configuration: ConfigurationName) -> str:
    return f"{DATA_FOLDER}/{configuration}.json"


class Reading(Value):
    """What one side's opt and llc say about one function. None is unknown, never zero."""

    code_size: Count | None = None
    throughput: Count | None = None
    latency: Count | None = None
    size_latency: Count | None = None
    # Instructions emitted, less the return and loop-invariant set-up.
    size: Count | None = None
    # None also where GlobalISel fell back to the usual selector.
    gisel_size: Count | None = None
    asm: str = ""
    gisel_asm: str = ""
    cost_output: str = ""
    # Why there is no cost or no size.
    unsupported: str | None = None

    @property
    def difference(self) -> int | None:
        return None if self.code_size is None or self.size is None else self.code_size - self.size


class CellData(Value):
    group: Group
    instruction: str
    variant: str
    type: str
    ir: str
    # One per arm. None repeats the first arm's.
    readings: tuple[Reading | None, ...]


class Matrix(Value):
    version: Literal[1] = 1
    configuration: ConfigurationName
    cells: tuple[CellData, ...]


class Counts(Value):
    """One configuration on one arm. All but the first three counts compare it with the baseline."""

    configuration: ConfigurationName
    arm: str
    cells: int
    exact: int
    unsupported: int
    more_accurate: int = 0
    less_accurate: int = 0
    newly_supported: int = 0
    newly_unsupported: int = 0


class WorstCell(Value):
    configuration: ConfigurationName
    arm: str
    instruction: str
    variant: str
    type: str
    # (code-size cost, instructions). `base` is None with one arm, `value` where the cell is now unsupported.
    base: tuple[int, int] | None = None
    value: tuple[int, int] | None = None


class CostModelSummary(Value):
    # Each arm's LLVM version.
    versions: tuple[str, ...]
    # The arms had no opt and llc of their own, and so ran the same ones.
    same_tools: bool = False
    counts: tuple[Counts, ...]
    # With a baseline, the cells that lost most accuracy; otherwise the least accurate.
    worst: tuple[WorstCell, ...] = ()
    # Configurations that some arm's tools cannot compile for at all.
    skipped: tuple[ConfigurationName, ...] = ()
