"""What every reader returns."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from pydantic import Field

from workers.formats.units import parse_unit
from workers.model.base import Value
from workers.model.results import Memory

Key = tuple[str, str, str]
# Keeps every ratio, and every square that the statistics take, inside a float's range.
LARGEST, SMALLEST = 1e60, 1e-60


class FormatError(Exception):
    """A result file that cannot be read. The message names the file and the cause."""


class Series(Value):
    """One metric of one benchmark. Times are in ns and sizes in B; a value may be zero or negative."""

    name: str
    params: dict[str, str] = Field(default_factory=dict)
    # The benchmark as the tool's own filter option knows it.
    own_name: str
    # The same in every run of the benchmark, whereas name and params may depend on what else is in the file.
    identity: str
    metric: str
    unit: str
    higher_is_better: bool = False
    # The samples of each process. Only whole processes are independent of each other.
    processes: tuple[tuple[float, ...], ...] = ()
    # Where the tool tells them: the CPU time of each sample of a single process, and the calls in a sample.
    cpu: tuple[float, ...] = ()
    calls: int | None = None
    # Why there are no samples: "skipped" or "failed", then any reason that the tool gave.
    problem: str | None = None
    memory: Memory | None = None

    @property
    def key(self) -> Key:
        return self.identity, self.metric, self.unit

    @property
    def means(self) -> tuple[float, ...]:
        """One independent sample for each process."""
        return tuple(map(fmean, self.processes))


def series(
    name: str,
    params: Mapping[str, object],
    unit: str,
    processes: Iterable[Sequence[Any]] = (),
    **fields: Any,
) -> Series:
    """A series from samples in the tool's own unit. `fields` override what the unit and the name imply."""
    meaning = parse_unit(unit)
    spelled = {axis: value if isinstance(value, str) else json.dumps(value) for axis, value in params.items()}
    scaled = [[_number(sample) * meaning.factor for sample in process] for process in processes if process]
    if not fields.get("problem") and not (scaled and all(math.isfinite(sum(found)) for found in scaled)):
        fields["problem"] = "failed: the tool gave no number"
    implied = {
        "own_name": name,
        "identity": repr((name, sorted(spelled.items()))),
        "metric": meaning.metric,
        "higher_is_better": meaning.higher_is_better,
    }
    samples = () if fields.get("problem") else scaled
    return Series.model_validate(
        {"name": name, "params": spelled, "unit": meaning.unit, "processes": samples} | implied | fields
    )


def _number(sample: Any) -> float:
    number = float(sample)
    if number and math.isfinite(number) and not SMALLEST < abs(number) < LARGEST:
        raise ValueError(f"{number:g} is out of range for a measurement")
    return number


def problem(kind: str, reason: object = None) -> str:
    return f"{kind}: {reason}" if reason else kind


def merge(found: Iterable[Series], *, one_process: bool) -> list[Series]:
    """One series for each key. A benchmark that failed once has failed."""
    groups: dict[Key, list[Series]] = {}
    for item in found:
        groups.setdefault(item.key, []).append(item)
    return [group[0] if len(group) == 1 else _joined(group, one_process) for group in groups.values()]


def _joined(group: list[Series], one_process: bool) -> Series:
    if failed := next((item for item in group if item.problem), None):
        return failed
    processes = tuple(process for item in group for process in item.processes)
    if one_process:
        processes = (tuple(sample for process in processes for sample in process),)
    cpu = tuple(sample for item in group for sample in item.cpu) if one_process else ()
    return group[0].model_copy(update={"processes": processes, "cpu": cpu})
