"""Samples Python code with py-spy, which reads the interpreter's memory from outside the sandbox."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from workers.build.session import LAUNCHER, Command, Session
from workers.build.workspace import Workspace
from workers.explain.names import LOOP, NAME_LIMIT
from workers.explain.profile.attach import attached
from workers.explain.profile.samples import MAX_HOT_FUNCTIONS, Samples, hot_code, independence, under_root
from workers.explain.profile.workload import Workload
from workers.explain.tools import output_lines
from workers.model.errors import JobError

RATE = 997
CONTEXT_LINES = 2


def sample_python(workspace: Workspace, workload: Workload, seconds: float) -> Samples:
    frames, threads = _record(workspace, workload, seconds)
    stacks = Counter(stack for thread in threads for stack in thread)
    found, kept = Samples(), set()
    hits: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for stack, count in stacks.items():
        # The frames with no file stand for processes.
        called = [frames[at] for at in stack if frames[at]["file"]]
        names = [_name(frame) for frame in called]
        if workload.root and any(frame["name"] == LOOP for frame in called):
            found.add(under_root(names, workload.root), count)
        elif not workload.root and called and all(frame["file"] != str(LAUNCHER) for frame in called):
            found.add(names, count)
        else:
            continue
        kept.add(stack)
        if called[-1]["name"] != LOOP and (called[-1]["line"] or 0) > 0:
            hits[called[-1]["file"], names[-1]][called[-1]["line"]] += count
    found.independence = independence([stack for thread in threads for stack in thread if stack in kept])
    for file, name in sorted(hits, key=lambda key: -hits[key].total())[:MAX_HOT_FUNCTIONS]:
        if lines := _annotate(workload.session, file, hits[file, name]):
            found.hot_code.append(hot_code(name, lines))
    return found


def _record(
    workspace: Workspace, workload: Workload, seconds: float
) -> tuple[Any, list[list[tuple[int, ...]]]]:
    """The frames, and each thread's samples in order, as positions among them from the root."""
    beside_benchbot = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    program = shutil.which("py-spy", path=beside_benchbot)
    if program is None:
        raise JobError("explain", "This runner has no py-spy.")
    # A benchmark's time includes its sleep. In a suite, a sleeper mostly waits for another process.
    scope = "--idle" if workload.root else "--subprocesses"
    with tempfile.NamedTemporaryFile(dir=workspace.scratch) as output:
        argv = [program, "record", scope, "--full-filenames", "--format=speedscope", f"--rate={RATE}"]
        argv += [f"--pid={workload.pid}", f"--output={output.name}"]
        with attached(
            workspace, argv, lambda spy: spy.stdout.readline() if spy.stdout else b"", subprocess.PIPE
        ):
            workload.run(seconds)
        recording = json.load(output)
    threads = [list(map(tuple, thread["samples"])) for thread in recording["profiles"]]
    return recording["shared"]["frames"], threads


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
