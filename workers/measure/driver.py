"""A live process that times one case. The protocol is described in workers.languages.program."""

import os
import random
import signal
import socket
import struct
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from workers.build.processes import kill_tree
from workers.build.session import Command, Session
from workers.languages.program import Function, Program
from workers.model.errors import JobError

CREDENTIALS = struct.Struct("3i")
MAX_LINE_BYTES = 200
QUOTED_BYTES = 20_000
PAGE = 4096


@dataclass(frozen=True)
class Subject:
    """One case of one function on one arm."""

    program: Program
    function: Function
    case: int


def patience_for(budget: float) -> float:
    """Seconds to wait for one call before taking it to hang."""
    return max(120, 4 * budget)


class ProcessFailedError(JobError):
    """A live process ended, hung or broke the protocol."""


class SubjectFailedError(ProcessFailedError):
    def __init__(self, subject: Subject, problem: str, excerpt: str) -> None:
        super().__init__(
            "measure", f"{subject.function.name} {problem} on {subject.program.side.arm.name}.", excerpt
        )
        self.subject = subject


@dataclass(frozen=True)
class Timing:
    """Nanoseconds, for all the timed calls of one request."""

    wall: int
    cpu: int
    own_cpu: int
    waited: int
    sleeps: int

    def duration(self, parallel: bool) -> float:
        """The time that the calls would have taken with the machine to themselves, as far as can be told."""
        if parallel:
            return max(self.wall, 1)
        if self.sleeps:
            return max(self.wall - self.waited, min(self.own_cpu, self.wall), 1)
        return max(min(self.own_cpu, self.wall), 1)


class LiveProcess:
    # Private memory that the runtime has before the benchmark adds its data.
    runtime_kilobytes = 0
    operations_per_call = 1

    def __init__(self, session: Session, command: Command, seed: int, patience: float) -> None:
        """Starts the process, for `await_ready` to wait on. `patience` bounds each wait, in seconds."""
        self._session = session
        self._pid = 0
        self._handle: int | None = None
        self._freezes = False
        self._held = ExitStack()
        command = _placed(command, seed).with_env(self._held.enter_context(self._session.private_tmp()))
        self._errors = self._held.enter_context(tempfile.TemporaryFile(dir=self._session.spool))  # noqa: SIM115
        self._channel, theirs = socket.socketpair()
        self._held.enter_context(self._channel)
        # The kernel then tells the sender's pid as this side of the sandbox knows it.
        self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._channel.settimeout(patience)
        with theirs, Path(os.devnull).open("wb") as nowhere:
            self._answer = self._session.spawn(
                command, nowhere.fileno(), self._errors.fileno(), theirs.fileno()
            )
        self._held.enter_context(self._answer)

    def await_ready(self) -> None:
        self._receive()
        with suppress(ProcessLookupError):
            self._handle = os.pidfd_open(self._pid)

    def run(self, warm: int, calls: int) -> Timing:
        return Timing(*self._ask(f"run {warm} {calls}", 5))

    def allocation(self, calls: int) -> tuple[float, float]:
        """Bytes a call, and gen 0 collections per thousand calls."""
        allocated, collections = self._ask(f"allocation {calls}", 2)
        return allocated / calls, 1000 * collections / calls

    def status(self, field: str) -> int:
        """A number from /proc/PID/status, or 0 once the process has gone."""
        with suppress(FileNotFoundError, ProcessLookupError):
            for line in Path(f"/proc/{self._pid}/status").read_bytes().splitlines():
                if line.startswith(f"{field}:".encode()):
                    return int(line.split()[1])
        return 0

    def has_children(self) -> bool:
        with suppress(FileNotFoundError, ProcessLookupError):
            return any((task / "children").read_bytes() for task in Path(f"/proc/{self._pid}/task").iterdir())
        return False

    def pin(self, core: int) -> None:
        with suppress(ProcessLookupError):
            os.sched_setaffinity(self._pid, {core})

    def freeze_between_requests(self) -> None:
        """Keeps its JIT, collector and pool threads off the clock of whoever is being timed."""
        self._freezes |= self.status("Threads") > 1
        self._freeze(signal.SIGSTOP)

    def close(self) -> None:
        if self._handle is not None:
            with suppress(ProcessLookupError):
                if self.has_children():
                    kill_tree(self._pid)
                signal.pidfd_send_signal(self._handle, signal.SIGKILL)
            os.close(self._handle)
            self._handle = None
        self._held.close()

    def _freeze(self, change: signal.Signals) -> None:
        if self._freezes and self._handle is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._handle, change)

    def _ask(self, request: str, count: int) -> list[int]:
        words = self._exchange(request).split()
        if len(words) != count or not all(word.isdigit() for word in words):
            raise self._failed("wrote to the driver's channel, descriptor 3,")
        return list(map(int, words))

    def _exchange(self, request: str) -> bytes:
        self._freeze(signal.SIGCONT)
        with suppress(BrokenPipeError, ConnectionResetError):
            self._channel.send(f"{request}\n".encode())
        answer = self._receive()
        self._freeze(signal.SIGSTOP)
        return answer

    def _receive(self) -> bytes:
        line = b""
        while not line.endswith(b"\n") and len(line) < MAX_LINE_BYTES:
            try:
                part, extras, _, _ = self._channel.recvmsg(
                    MAX_LINE_BYTES, socket.CMSG_SPACE(CREDENTIALS.size)
                )
            except TimeoutError:
                waited = f"did not return within {self._channel.gettimeout():.0f} s"
                raise self._failed(waited) from None
            except ConnectionResetError:
                part = b""
            if not part:
                raise self._ended()
            line += part
            self._pid = self._pid or CREDENTIALS.unpack(extras[0][2])[0]
        return line

    def _ended(self) -> ProcessFailedError:
        ended = self._session.wait(self._answer)
        self._errors.seek(max(0, os.fstat(self._errors.fileno()).st_size - QUOTED_BYTES))
        return self._failed(str(ended), self._errors.read(QUOTED_BYTES).decode(errors="replace"))

    def _failed(self, problem: str, output: str = "") -> ProcessFailedError:
        message = f"The benchmark {problem} on {self._session.name}."
        return ProcessFailedError("measure", message, self._session.quote(output))


class Driver(LiveProcess):
    """A snippet's process."""

    def __init__(self, subject: Subject, seed: int, patience: float) -> None:
        program = subject.program
        self.subject = subject
        self.runtime_kilobytes = program.runtime_kilobytes
        self.operations_per_call = subject.function.operations_per_call
        command = program.timing_command(subject.function, subject.case, seed)
        super().__init__(program.session, command, seed, patience)

    def _failed(self, problem: str, output: str = "") -> SubjectFailedError:
        return SubjectFailedError(self.subject, problem, output and self.subject.program.quote(output))


def _placed(command: Command, seed: int) -> Command:
    """Addresses follow the seed and not the kernel's dice, so a pair shares its luck.

    Random addresses alone make two identical processes differ by several percent. The padding moves the
    stack; the drivers move the heap.
    """
    padding = "." * random.Random(seed).randrange(PAGE)
    return replace(command, env={**command.env, "BENCHBOT_PADDING": padding}, fixed_addresses=True)
