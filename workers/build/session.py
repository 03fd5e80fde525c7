"""A sandbox that stays open, and the commands that run in it."""

import json
import os
import secrets
import select
import shlex
import shutil
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from workers.build.log import JobLog, excerpt
from workers.build.processes import kill_tree
from workers.build.toolchains import base_python
from workers.model.errors import JobError, Step

LAUNCHER = Path(__file__).with_name("launcher.py")
READ_BYTES = 1 << 16

Amount = Annotated[float, Field(ge=0, le=1e20)]


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    # Added to the session's variables.
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    # Turns address space randomisation off, where the kernel allows that.
    fixed_addresses: bool = False

    def with_env(self, env: Mapping[str, str]) -> "Command":
        """The command's own variables win."""
        return replace(self, env={**env, **self.env})

    @classmethod
    def shell(cls, script: str, env: Mapping[str, str] | None = None) -> "Command":
        return cls(("/bin/sh", "-c", script), env or {})


@dataclass(frozen=True)
class Exit:
    code: Annotated[int, Field(gt=-signal.NSIG, le=255)]
    wall: Amount  # ns
    cpu: Amount  # ns, with the children that it waited for
    peak: Amount | None  # bytes
    sleeps: Amount  # how often it or those children gave up a core of their own accord

    def __str__(self) -> str:
        if self.code >= 0:
            return f"exited with status {self.code}"
        return f"was ended by a signal ({signal.strsignal(-self.code)})"


_EXIT = TypeAdapter(Exit)


@dataclass(frozen=True)
class Finished:
    exit: Exit
    # Standard output and error together.
    output: str

    @property
    def ok(self) -> bool:
        return self.exit.code == 0


@dataclass(frozen=True)
class Supervision:
    """What all the sessions of a job share."""

    # For the runner's own temporary files, out of the sandbox's sight.
    spool: Path
    log: JobLog
    output_limit: int
    # Resource limits for the kernel to enforce, by their names in `resource`.
    ceilings: Mapping[str, int]
    step: Callable[[], Step]
    raise_if_stopped: Callable[[], None]
    # Sees each exit, and raises if the job has stopped or a limit was the cause.
    review: Callable[[Exit], None]


class Session:
    def __init__(
        self,
        name: str,
        sandbox: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        tmp: Path,
        supervision: Supervision,
        door: int | None = None,
    ) -> None:
        """`door` is a port on the sandbox's own loopback, for `take_door`."""
        self.name = name
        self.cwd = cwd
        self.env = env
        self._tmp = tmp
        self.spool = supervision.spool
        self.raise_if_stopped = supervision.raise_if_stopped
        # Called once the session's processes have ended.
        self.on_close: Callable[[], None] = lambda: None
        self._log = supervision.log
        self._output_limit = supervision.output_limit
        self._step = supervision.step
        self._review = supervision.review
        options = json.dumps({"ceilings": supervision.ceilings, "door": door})
        self._closing = threading.Lock()
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [*sandbox, str(base_python()), "-I", "-S", str(LAUNCHER), options],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env={},
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        """The root of the session's process tree."""
        return self._process.pid

    @property
    def open(self) -> bool:
        return self._process.returncode is None

    @contextmanager
    def private_tmp(self) -> Iterator[dict[str, str]]:
        """Variables that give one process an empty temporary folder of its own."""
        folder = self._tmp / secrets.token_hex(8)
        folder.mkdir()
        # The sandbox can write beside it, so the mode is set through a handle that follows no link.
        with suppress(OSError):
            handle = os.open(folder, os.O_DIRECTORY | os.O_NOFOLLOW)
            os.fchmod(handle, 0o777)
            os.close(handle)
        try:
            yield {"TMPDIR": f"{self.env['TMPDIR']}/{folder.name}"}
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def take_door(self) -> socket.socket:
        """The socket that listens inside the sandbox. Take it before the first command runs."""
        descriptors = socket.recv_fds(self._requests, READ_BYTES, 1)[1]
        if not descriptors:
            raise self._lost("it opened no port for the proxy")
        os.set_inheritable(descriptors[0], False)
        return socket.socket(fileno=descriptors[0])

    def spawn(self, command: Command, *streams: int) -> socket.socket:
        """Start a command with `streams` as its descriptors 1, 2 and perhaps 3. Give the result to `wait`."""
        request = {
            "argv": list(map(str, command.argv)),
            "env": {**self.env, **command.env},
            "cwd": str(command.cwd or self.cwd),
            "fixed_addresses": command.fixed_addresses,
        }
        answer, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            try:
                socket.send_fds(self._requests, [json.dumps(request).encode()], [theirs.fileno(), *streams])
            except OSError as error:
                answer.close()
                raise self._lost(str(error)) from error
        return answer

    def wait(self, answer: socket.socket) -> Exit:
        message = b""
        with answer, suppress(ConnectionError):
            message = answer.recv(READ_BYTES)
        try:
            ended = _EXIT.validate_json(message)
        except ValidationError:
            raise self._lost("a command ended without a readable status") from None
        self._review(ended)
        return ended

    def run(self, command: Command, *, quiet: bool = False, channel: int | None = None) -> Finished:
        """Run a command to its end. `quiet` logs only a failure; `channel` becomes descriptor 3."""
        title = "$ " + shlex.join(map(str, command.argv))[:2000]
        if not quiet:
            self._log.write(title, self.name)
        reader, writer = os.pipe()
        with os.fdopen(reader, "rb", buffering=0) as pipe:
            try:
                answer = self.spawn(command, writer, writer, *([] if channel is None else [channel]))
            finally:
                os.close(writer)
            output = self._collect(pipe.fileno(), answer, quiet)
        finished = Finished(self.wait(answer), output)
        if quiet and not finished.ok:
            self._log.write(f"{title}\n{output}", self.name)
        return finished

    def check(self, command: Command, step: Step, what: str, *, quiet: bool = False) -> Finished:
        """Like `run`, but a failure ends the job. `what` is the subject of its message."""
        finished = self.run(command, quiet=quiet)
        if not finished.ok:
            raise JobError(step, f"{what} {finished.exit} on {self.name}.", self.quote(finished.output))
        return finished

    def quote(self, output: str) -> str:
        return excerpt(output.replace(f"{self.cwd}/", ""))

    def close(self) -> None:
        """End every process of the session. Safe from any thread, and more than once."""
        with self._closing:
            if not self.open:
                return
            kill_tree(self.pid)
            # Without a sandbox, orphans leave the tree if the launcher dies first, but stay in its group.
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.wait()
            self._requests.close()
            assert self._process.stderr
            with self._process.stderr as complaints:
                os.set_blocking(complaints.fileno(), False)
                self._log.write((complaints.read() or b"").decode(errors="replace"), self.name)
            self.on_close()

    def _collect(self, pipe: int, answer: socket.socket, quiet: bool) -> str:
        output = bytearray()
        logged = 0
        waiting = select.poll()
        waiting.register(pipe, select.POLLIN)
        waiting.register(answer, select.POLLIN)
        # A daemon may hold the pipe open for ever, so the command's own exit also ends the reading.
        while pipe in dict(waiting.poll()) and (chunk := os.read(pipe, READ_BYTES)):
            output += chunk
            if len(output) > self._output_limit:
                self.close()
                limit = self._output_limit >> 20
                advice = "Send what is not needed to /dev/null."
                raise JobError(
                    self._step(), f"A command on {self.name} printed more than {limit} MB. {advice}"
                )
            if not quiet and b"\n" in chunk:
                end = output.rindex(b"\n") + 1
                self._log.write(output[logged:end].decode(errors="replace"), self.name)
                logged = end
        if not quiet:
            self._log.write(output[logged:].decode(errors="replace"), self.name)
        return output.decode(errors="replace")

    def _lost(self, cause: str) -> JobError:
        self.raise_if_stopped()
        self.close()
        return JobError(self._step(), f"The sandbox of {self.name} ended unexpectedly: {cause}.")
