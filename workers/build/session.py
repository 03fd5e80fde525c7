"""A sandbox that stays open, and the commands that run in it."""

import json
import os
import select
import shlex
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from workers.build.log import JobLog, excerpt
from workers.build.toolchains import base_python
from workers.model.errors import JobError, Step

LAUNCHER = Path(__file__).with_name("launcher.py")
READ_BYTES = 1 << 16


@dataclass(frozen=True)
class Command:
    argv: Sequence[str | Path]
    # Added to the session's variables.
    env: Mapping[str, str] = field(default_factory=dict)
    cwd: Path | None = None
    # Turns address space randomisation off, where the kernel allows that.
    fixed_addresses: bool = False

    @classmethod
    def shell(cls, script: str, env: Mapping[str, str] | None = None) -> "Command":
        return cls(("/bin/sh", "-c", script), env or {})


@dataclass(frozen=True)
class Exit:
    code: int
    wall: float  # ns
    cpu: float  # ns, with the children that it waited for
    peak: float | None  # bytes

    def __str__(self) -> str:
        if self.code >= 0:
            return f"exited with status {self.code}"
        return f"was ended by a signal ({signal.strsignal(-self.code)})"


@dataclass(frozen=True)
class Finished:
    exit: Exit
    # Standard output and error together.
    output: str

    @property
    def ok(self) -> bool:
        return self.exit.code == 0


class Session:
    def __init__(
        self,
        name: str,
        sandbox: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        spool: Path,
        log: JobLog,
        output_limit: int,
        raise_if_stopped: Callable[[], None],
    ) -> None:
        self.name = name
        self.cwd = cwd
        self.env = env
        # For the runner's own temporary files, out of the sandbox's sight.
        self.spool = spool
        self.raise_if_stopped = raise_if_stopped
        self._log = log
        self._output_limit = output_limit
        self._closing = threading.Lock()
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = psutil.Popen(
                [*sandbox, str(base_python()), "-I", "-S", str(LAUNCHER)],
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
        with answer:
            message = answer.recv(READ_BYTES)
        self.raise_if_stopped()
        if not message:
            raise self._lost("a command ended without a status")
        return Exit(**json.loads(message))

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
            kill_tree(self._process)
            self._process.wait()
            self._requests.close()
            with self._process.stderr as complaints:
                os.set_blocking(complaints.fileno(), False)
                self._log.write((complaints.read() or b"").decode(errors="replace"), self.name)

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
                raise JobError("build", f"A command on {self.name} printed more than {limit} MB.")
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
        return JobError("build", f"The sandbox of {self.name} ended unexpectedly: {cause}.")


def kill_tree(root: psutil.Process) -> None:
    # The root goes last: without a sandbox, only it keeps orphans in the tree.
    for _ in range(20):
        with suppress(psutil.NoSuchProcess):
            if not sum(map(_kill, root.children(recursive=True))):
                break
    _kill(root)


def _kill(process: psutil.Process) -> bool:
    """Whether the process was still alive."""
    try:
        alive = process.status() != psutil.STATUS_ZOMBIE
        process.kill()
    except psutil.NoSuchProcess:
        return False
    return alive
