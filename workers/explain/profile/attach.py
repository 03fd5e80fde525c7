"""Runs a profiler beside the sandbox, attached to a process inside it."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from workers.build.workspace import Workspace
from workers.model.errors import JobError

QUOTED_BYTES = 4000


class ProfilerFailedError(JobError):
    def __init__(self, tool: str, complaint: str) -> None:
        advice = "The runner needs root, or CAP_PERFMON and CAP_SYS_PTRACE, or kernel.perf_event_paranoid=1."
        super().__init__("explain", f"{tool} could not attach to the benchmark. {advice}", complaint)


@contextmanager
def attached(
    workspace: Workspace,
    argv: Sequence[str],
    ready: Callable[["subprocess.Popen[bytes]"], bytes],
    output: IO[bytes] | int,
    descriptors: Sequence[int] = (),
) -> Iterator[None]:
    """The profiler works while the body runs. `ready` waits for that, and is empty if it never starts."""
    with tempfile.TemporaryFile(dir=workspace.scratch) as errors:
        with subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            pass_fds=descriptors,
            cwd=workspace.scratch,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C"},
        ) as process:
            try:
                if started := ready(process):
                    yield
                process.send_signal(signal.SIGINT)
                workspace.wait_for(process)
            finally:
                process.kill()
        if not started or process.returncode not in (0, -signal.SIGINT):
            complaint = os.pread(errors.fileno(), QUOTED_BYTES, 0).decode(errors="replace")
            raise ProfilerFailedError(argv[0].rpartition("/")[2], complaint)


@contextmanager
def perf_attached(
    workspace: Workspace, arguments: Sequence[str], pid: int, output: IO[bytes]
) -> Iterator[None]:
    """perf starts with its events off, and acknowledges the order to turn them on."""
    orders, give = os.pipe()
    hear, answers = os.pipe()
    with os.fdopen(orders), os.fdopen(give, "wb", 0) as giving, os.fdopen(hear, "rb", 0) as hearing:
        answering = os.fdopen(answers, "wb")

        def ready(_: object) -> bytes:
            answering.close()
            giving.write(b"enable\n")
            return hearing.read(16) or b""

        argv = ["perf", *arguments, f"--pid={pid}", "--delay=-1", f"--control=fd:{orders},{answers}"]
        with answering, attached(workspace, argv, ready, output, (orders, answers)):
            yield
