"""results.json. Every string in it may come from PR code, so a reader treats it as data."""

from typing import Literal

from pydantic import Field

from workers.model.base import Value
from workers.model.costmodel import CostModelSummary
from workers.model.errors import Step
from workers.model.explain import AsmSummary, ProfileSummary

RESULTS_FILE = "results.json"
LOG_FILE = "logs/job.log"

Verdict = Literal["faster", "slower", "same", "unsure"]
Outputs = Literal["same", "differ", "unchecked"]
Scalar = str | int | float | bool


class Arm(Value):
    name: str
    sha: str | None = None
    toolchain: str = ""
    env: dict[str, str] = Field(default_factory=dict)


class Machine(Value):
    cpu: str
    cores: int
    arch: str
    isa: tuple[str, ...] = ()
    os: str
    gpu: str | None = None
    emulated: bool = False


class Memory(Value):
    """None means that the language or tool does not tell."""

    peak_bytes: float | None = None
    allocated_bytes: float | None = None  # per call
    gen0_per_1000: float | None = None


class Row(Value):
    """One benchmark on one arm, against the baseline. With a single arm, `base` is None."""

    name: str
    params: dict[str, str] = Field(default_factory=dict)
    metric: str = "time"
    unit: str = "ns"
    higher_is_better: bool = False
    arm: str
    # Set by -ratio: the row compares params[axis] with this (axis, value) on one arm, not two arms.
    against: tuple[str, str] | None = None
    base: float | None = None
    value: float | None = None
    # Half the width of each mean's own 99% interval.
    base_error: float | None = None
    error: float | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    # "faster" is the good direction, also where higher is better.
    verdict: Verdict | None = None
    # Why a row is unsure: too few samples for any interval, an interval that is too wide,
    # or a change no larger than what layout or a control explains.
    doubt: Literal["samples", "noise", "layout", "control"] | None = None
    # The -budget that would probably settle an unsure row.
    settle_seconds: int | None = None
    outputs: Outputs = "unchecked"
    control: bool = False
    # Why a side has no value: it is missing there, was skipped, did not compile or crashed.
    problem: str | None = None
    base_memory: Memory | None = None
    memory: Memory | None = None
    # One entry per independent unit (a process pair, a round), in `unit`.
    base_samples: tuple[float, ...] = ()
    samples: tuple[float, ...] = ()


class Difference(Value):
    params: dict[str, str]
    base: str
    value: str


class OutputCheck(Value):
    """What one function returned on one arm, against the baseline, over its whole parameter grid."""

    name: str
    arm: str
    cases: int
    differing: int = 0
    unchecked: int = 0
    first: tuple[Difference, ...] = ()
    # Different runtimes may rightly differ, so that is only a note.
    expected: bool = False


class Note(Value):
    """A remark that travels with the results. `area.name` is the macro `name` in templates/notes/area.j2."""

    kind: str
    args: dict[str, Scalar] = Field(default_factory=dict)


class Failure(Value):
    step: Step
    message: str
    excerpt: str = ""


class Results(Value):
    version: Literal[1] = 1
    arms: tuple[Arm, ...] = ()
    rows: tuple[Row, ...] = ()
    checks: tuple[OutputCheck, ...] = ()
    machine: Machine | None = None
    threshold_percent: float = 1.0
    # How far the baseline strayed from itself, as a fraction.
    noise_floor: float | None = None
    # "allocation" asks for the Gen0, Allocated and Alloc Ratio columns.
    show_columns: tuple[str, ...] = ()
    hide_columns: tuple[str, ...] = ()
    asm: tuple[AsmSummary, ...] = ()
    perf: tuple[ProfileSummary, ...] = ()
    costmodel: CostModelSummary | None = None
    notes: tuple[Note, ...] = ()
    failure: Failure | None = None
    # Keyed by step; "build" and "measure" are always there.
    seconds: dict[str, float] = Field(default_factory=lambda: {"build": 0.0, "measure": 0.0})
