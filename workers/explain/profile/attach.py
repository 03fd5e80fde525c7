"""Runs a profiler beside the sandbox, attached to a process inside it."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from workers.build.workspace import Workspace
from workers.explain.profile.workload import Work, Workload
from workers.explain.tools import complaint_in
from workers.model.errors import JobError

# perf spends most of its start on the kernel's symbols, which no profile shows, unless it may not read them.
WITHOUT_KERNEL_SYMBOLS = ("setpriv", "--bounding-set=-syslog")

# Has the workload work for so many seconds under the profiler, and then tells the profiler to end.
# Its output is whole once its context has been left.
Watch = Callable[[float], Work]


class ProfilerFailedError(JobError):
    def __init__(self, tool: str, complaint: str) -> None:
        advice = "The runner needs root, or CAP_PERFMON and CAP_SYS_PTRACE, or kernel.perf_event_paranoid=1."
        super().__init__("explain", f"{tool} could not attach to the benchmark. {advice}", complaint)


@contextmanager
def attached(
    workspace: Workspace,
    workload: Workload,
    tool: str,
    argv: Sequence[str],
    ready: Callable[["subprocess.Popen[bytes]"], bytes],
    output: IO[bytes] | int,
    descriptors: Sequence[int] = (),
) -> Iterator[Watch]:
    """Starts the profiler. `ready` waits until it is at work, and is empty if it never will be."""
    with (
        tempfile.TemporaryFile(dir=workspace.scratch) as errors,
        subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            pass_fds=descriptors,
            cwd=workspace.scratch,
            env={"PATH": os.environ["PATH"], "LC_ALL": "C"},
        ) as process,
    ):

        def failure() -> ProfilerFailedError:
            return ProfilerFailedError(tool, complaint_in(errors))

        def watch(seconds: float) -> Work:
            if not ready(process):
                process.send_signal(signal.SIGINT)
                workspace.wait_for(process)
                raise failure()
            work = workload.run(seconds)
            process.send_signal(signal.SIGINT)
            return work

        try:
            yield watch
            workspace.wait_for(process)
        finally:
            process.kill()
        if process.returncode not in (0, -signal.SIGINT):
            raise failure()


@contextmanager
def perf_attached(
    workspace: Workspace, workload: Workload, arguments: Sequence[str], output: IO[bytes]
) -> Iterator[Watch]:
    """perf starts with its events off, and acknowledges the order to turn them on."""
    orders, give = os.pipe()
    hear, answers = os.pipe()
    with os.fdopen(orders), os.fdopen(give, "wb", 0) as giving, os.fdopen(hear, "rb", 0) as hearing:

        def ready(_: object) -> bytes:
            giving.write(b"enable\n")
            return hearing.read(16) or b""

        argv = [*(WITHOUT_KERNEL_SYMBOLS if os.geteuid() == 0 else ()), "perf", *arguments]
        argv += [f"--pid={workload.pid}", "--delay=-1", f"--control=fd:{orders},{answers}"]
        with (
            os.fdopen(answers, "wb") as answering,
            attached(workspace, workload, "perf", argv, ready, output, (orders, answers)) as watch,
        ):
            answering.close()
            yield watch
