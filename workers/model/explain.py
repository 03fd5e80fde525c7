"""What -asm and -perf find. Summaries travel in results.json; what only a page shows has its own file."""

from typing import Annotated, Literal

from pydantic import Field

from workers.model.base import Value
from workers.model.config import RepoConfig
from workers.model.spec import Options

ASM_FILE = "asm.json"
PROFILE_FILE = "profile.json"
MAX_DATA_BYTES = 64 << 20

CodeKind = Literal["machine", "jit", "bytecode"]
Count = Annotated[int, Field(ge=0, lt=2**63)]


def needs_no_benchmark(options: Options, config: RepoConfig) -> bool:
    """Whether a command with no snippet asks only about what was built."""
    about_code = options.costmodel or (options.asm and bool(config.asm.binaries))
    return about_code and not options.suite and not options.perf


class CodeSize(Value):
    """Instructions and bytes leave out the cold part. None means that it cannot be told."""

    instructions: Count
    code_bytes: Count | None = None
    frame_bytes: Count | None = None
    cold_bytes: Count = 0


class CodeChange(Value):
    """A side is None where it lacks the function."""

    name: str
    file: str = ""
    base: CodeSize | None = None
    value: CodeSize | None = None


class AsmSummary(Value):
    """One arm against the baseline. With a single arm, `baseline` is None and every function is listed."""

    arm: str
    baseline: str | None
    kind: CodeKind
    compared: Count
    changed: Count
    # The largest changes, in the order of the page.
    functions: tuple[CodeChange, ...] = ()


class CodeDiff(Value):
    change: CodeChange
    # Aligned, with None where one side has no line.
    lines: tuple[tuple[str | None, str | None], ...]
    shortened: bool = False


class AsmData(Value):
    # One entry for each AsmSummary.
    arms: tuple[tuple[CodeDiff, ...], ...]


class Moved(Value):
    """A function's own time, in nanoseconds a call of the benchmark."""

    function: str
    base: float
    value: float
    # Half the width of the difference's interval.
    error: float


class ProfileSummary(Value):
    name: str
    params: dict[str, str] = Field(default_factory=dict)
    arm: str
    baseline: str | None
    # False where no measured time turns shares into nanoseconds.
    timed: bool = True
    moved: tuple[Moved, ...] = ()
    # (function, share of the samples) on `arm`.
    hottest: tuple[tuple[str, float], ...] = ()


class HotCode(Value):
    function: str
    # (samples, instruction or source line)
    lines: tuple[tuple[Count, str], ...]


class Profile(Value):
    """One benchmark on one arm."""

    arm: str
    # (frames from the root, samples)
    stacks: tuple[tuple[tuple[str, ...], Count], ...]
    hot_code: tuple[HotCode, ...] = ()
    # Per call. None where the machine cannot count the event.
    counters: dict[str, float | None] = Field(default_factory=dict)
    # The row's measured nanoseconds a call.
    time: float | None = None
    folded_file: str = ""


class ProfileData(Value):
    # One entry for each ProfileSummary: the baseline's profile, if any, then the arm's.
    benchmarks: tuple[tuple[Profile, ...], ...]
