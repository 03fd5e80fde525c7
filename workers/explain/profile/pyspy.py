"""Samples Python code with py-spy, which reads the interpreter's memory from outside the sandbox."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from workers.build.session import LAUNCHER, Command, Session
from workers.build.workspace import Workspace
from workers.explain.names import LOOP, NAME_LIMIT
from workers.explain.profile.attach import Watch, attached
from workers.explain.profile.sampler import Sampler
from workers.explain.profile.samples import hot_code, hottest, independence, under_root
from workers.explain.profile.workload import Work, Workload
from workers.explain.tools import output_lines
from workers.model.errors import JobError
from workers.model.explain import HotCode

RATE = 997
CONTEXT_LINES = 2


class PythonSampler(Sampler):
    top_rate = RATE

    def __init__(self, workspace: Workspace, workload: Workload) -> None:
        super().__init__(workspace, workload)
        # Samples by line, in each (file, function).
        self._hits: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)

    def stretch(self, short: bool, recording: IO[bytes]) -> AbstractContextManager[Watch]:
        return nullcontext(partial(self._watch, recording))

    def read(self, recording: IO[bytes], work: Work) -> None:
        recorded, root, found, kept = json.load(recording), self.workload.root, self.samples, set()
        frames, worth = recorded["shared"]["frames"], found.stacks.total() * found.independence
        # Each thread's samples in order, as positions among the frames from the root.
        sequence = [tuple(stack) for thread in recorded["profiles"] for stack in thread["samples"]]
        for stack, count in Counter(sequence).items():
            # The frames with no file stand for processes.
            called = [frames[at] for at in stack if frames[at]["file"]]
            names = [_name(frame) for frame in called]
            if root and any(frame["name"] == LOOP for frame in called):
                found.add(under_root(names, root), count)
            elif not root and called and all(frame["file"] != str(LAUNCHER) for frame in called):
                found.add(names, count)
            else:
                continue
            kept.add(stack)
            if called[-1]["name"] != LOOP and (called[-1]["line"] or 0) > 0:
                self._hits[called[-1]["file"], names[-1]][called[-1]["line"]] += count
        sequence = [stack for stack in sequence if stack in kept]
        found.independence = (worth + len(sequence) * independence(sequence)) / max(1, found.stacks.total())

    def hot_code(self) -> list[HotCode]:
        return [
            hot_code(name, lines)
            for (file, name), hits in hottest(self._hits)
            if (lines := _annotate(self.workload.session, file, hits))
        ]

    def _watch(self, recording: IO[bytes], seconds: float) -> Work:
        """py-spy samples from the moment that it starts, so it cannot start ahead of its turn."""
        beside_benchbot = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        program = shutil.which("py-spy", path=beside_benchbot)
        if program is None:
            raise JobError("explain", "This runner has no py-spy.")
        # A benchmark's time includes its sleep. In a suite, a sleeper mostly waits for another process.
        scope = "--idle" if self.workload.root else "--subprocesses"
        argv = [program, "record", scope, "--full-filenames", "--format=speedscope", f"--rate={RATE}"]
        argv += [f"--pid={self.workload.pid}", f"--output={recording.name}"]
        with attached(self.workspace, self.workload, "py-spy", argv, _first_line, subprocess.PIPE) as watch:
            return watch(seconds)


def _first_line(spy: "subprocess.Popen[bytes]") -> bytes:
    return spy.stdout.readline() if spy.stdout else b""


def _name(frame: Any) -> str:
    """Each arm has its own folder, so only the file's name goes with the function's."""
    path = Path(frame["file"])
    file = f"{path.parent.name}/{path.name}" if path.name == "__init__.py" else path.name
    return f"{frame['name']} ({file})"[:NAME_LIMIT]


def _annotate(session: Session, file: str, hits: Counter[int]) -> list[tuple[int, str]]:
    first, last = max(1, min(hits) - CONTEXT_LINES), max(hits) + CONTEXT_LINES
    command = Command(["sh", "-c", f'[ ! -f "$0" ] || sed -n {first},{last}p <"$0"', file])
    source = output_lines(session, command, "Reading a source file")
    return [(hits[number], f"{number:5}  {line}") for number, line in enumerate(source, first)]
