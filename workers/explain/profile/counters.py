"""Event counts per call, from perf stat."""

import re
import subprocess
import tempfile
from collections.abc import Sequence

from workers.build.workspace import Workspace
from workers.explain.profile.attach import perf_attached
from workers.explain.profile.workload import Workload

HARDWARE = ("cycles", "instructions", "branch-misses", "cache-misses")
SOFTWARE = ("task-clock", "page-faults", "context-switches")
MAX_EVENTS = 20
# No slash: perf would load a path as a BPF program.
_NAME = re.compile(r"[A-Za-z][\w.:-]{0,80}")


def usable_events(workspace: Workspace, asked: Sequence[str]) -> dict[str, bool]:
    """{event: whether this machine counts it}. It notes those that it does not."""

    def counts(event: str) -> bool:
        if not _NAME.fullmatch(event):
            return False
        trial = ["perf", "stat", "-x;", f"--event={event}", "--", "true"]
        tried = subprocess.run(trial, capture_output=True, cwd=workspace.scratch)
        return tried.returncode == 0 and b"<not supported>" not in tried.stderr

    events = {event: counts(event) for event in (*(asked[:MAX_EVENTS] or HARDWARE), *SOFTWARE)}
    events |= {event: False for event in asked if event not in events}
    if missing := [event for event, usable in events.items() if not usable]:
        workspace.note("explain.counters_missing", events=", ".join(missing), hardware=counts(HARDWARE[0]))
    return events


def count(
    workspace: Workspace, workload: Workload, events: dict[str, bool], seconds: float
) -> dict[str, float | None]:
    """None stands for an event that was not counted. Clocks are in nanoseconds."""
    usable = [event for event in events if events[event]]
    counted: dict[str, float | None] = dict.fromkeys(events)
    if not usable:
        return counted
    with tempfile.TemporaryFile(dir=workspace.scratch) as output:
        arguments = ["stat", "-x;", "--log-fd=1", *(f"--event={event}" for event in usable)]
        with perf_attached(workspace, arguments, workload.pid, output):
            calls = workload.run(seconds).calls
        output.seek(0)
        lines = output.read().decode().splitlines()
    for value, unit, name, *_ in (line.split(";") for line in lines if line.count(";") > 2):
        # perf adds :u where it may count only user code, and a hybrid processor has a line per core type.
        name = name.split("/")[1] if "/" in name else name
        event = name if name in counted else name.removesuffix(":u")
        if event in counted and not value.startswith("<"):
            counted[event] = (counted[event] or 0) + float(value) * (1e6 if unit == "msec" else 1) / calls
    return counted
