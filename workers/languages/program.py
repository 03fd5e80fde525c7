"""What a language plug-in gives the engine: a snippet, built for one arm, with a thin driver.

A driver talks on descriptor 3, a line at a time, so that the snippet may print what it likes.

Timing one case: the driver sets up, then says `ready`. To `run W N` it makes W untimed calls and N timed
ones, and answers five integers about the timed ones: wall ns, CPU ns of the whole process and its ended
children, CPU ns of the calling thread, ns that this thread waited for a core, and how often it slept.
To `allocation N` (only if `tells_allocation`) it makes N calls and answers bytes allocated and gen 0
collections. It exits when the descriptor closes. A benchmark's failure ends it, with the cause on stderr.

Outputs: one line per case. `=TEXT` is the result, spelled so that equal text means equal bits. `!TEXT` is an
exception, and `?` a result that cannot be compared.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, overload

from workers.build.project import Side
from workers.build.session import Command, Session
from workers.model.errors import JobError


class Grid(Sequence[Mapping[str, str]]):
    """Every combination of the axes' values, with the last axis changing fastest."""

    def __init__(self, axes: Mapping[str, Sequence[str]]) -> None:
        self.axes = axes
        self.size = math.prod(map(len, axes.values()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and list(self.axes.items()) == list(other.axes.items())

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> Mapping[str, str]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Mapping[str, str]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(self.size)[index]]
        index = range(self.size)[index]
        case = {}
        for axis, values in reversed(list(self.axes.items())):
            index, position = divmod(index, len(values))
            case[axis] = values[position]
        return dict(reversed(case.items()))


@dataclass(frozen=True)
class Function:
    # As the source spells it, such as bench_parse. It identifies the function across arms.
    symbol: str
    # The row's name, such as parse.
    name: str
    cases: Sequence[Mapping[str, str]] = field(default_factory=lambda: Grid({}))
    # False for a check, which is compared but not timed.
    timed: bool = True
    # Further spellings for --filter.
    aliases: tuple[str, ...] = ()
    operations_per_call: int = 1
    # The symbol of the function to compare it with when there is only one arm.
    baseline: str | None = None
    # Set when it cannot run on this arm, with the output that says why.
    problem: str | None = None
    excerpt: str = ""


class Program(ABC):
    side: Side
    session: Session
    functions: Sequence[Function]
    # For the report's header, such as "gcc 12.2.0".
    toolchain: str
    # Whether each seed gives native code a new layout.
    varies_layout = False
    # {file: digest} of the project's native code whose layout cannot be varied.
    fixed_code: Mapping[str, str] = {}
    # What was compiled for this arm, for -keep and -asm.
    binaries: Sequence[Path] = ()
    tells_allocation = False
    # Set when nothing of the snippet could be built for this arm.
    failure: JobError | None = None
    # Extra and unwanted columns, as in Results.
    show_columns: tuple[str, ...] = ()
    hide_columns: tuple[str, ...] = ()
    # Private memory that the runtime has before the snippet adds its data.
    runtime_kilobytes = 0
    # How many rounds' processes to start together, for runtimes that mostly wait while they warm up.
    rounds_started_together = 1

    @abstractmethod
    def timing_command(self, function: Function, case: int, seed: int) -> Command:
        """Arms of one pair share the seed. It may be called from several threads at once."""

    @abstractmethod
    def outputs_command(self, function: Function, cases: range, seed: int) -> Command: ...

    def profiling_command(self, function: Function, case: int, seed: int) -> Command:
        """Like `timing_command`, for a process that keeps its symbols."""
        return self.timing_command(function, case, seed)

    def find(self, wanted: Function) -> Function | JobError:
        """This arm's own version of a function, or why it cannot run here."""
        arm = self.side.arm.name
        function = next((each for each in self.functions if each.symbol == wanted.symbol), None)
        if function is None:
            return self.failure or JobError("build", f"{wanted.name} does not exist on {arm}.")
        if function.problem:
            return JobError(
                "build", f"{wanted.name} cannot run on {arm}: {function.problem}.", function.excerpt
            )
        if function.cases != wanted.cases:
            return JobError("build", f"{wanted.name} has other parameters on {arm}.")
        return function

    def pair_with(self, programs: Sequence["Program"]) -> None:  # noqa: B027
        """Called with every arm's program before measuring."""

    def quote(self, output: str) -> str:
        """The lines of a driver's output that explain its failure."""
        return self.session.quote(output)

    def finish(self) -> None:  # noqa: B027
        """Called after measuring, to publish what the runtime wrote meanwhile."""


class BrokenProgram(Program):
    """Stands for an arm where the snippet did not build, so that the other arms still run."""

    def __init__(self, side: Side, failure: JobError) -> None:
        self.side = side
        self.failure: JobError = failure
        self.functions = ()
        self.toolchain = ""

    def timing_command(self, function: Function, case: int, seed: int) -> Command:
        raise self.failure

    def outputs_command(self, function: Function, cases: range, seed: int) -> Command:
        raise self.failure
