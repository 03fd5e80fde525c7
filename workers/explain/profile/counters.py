"""Event counts per call, from perf stat."""

import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO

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
    shown = (*(asked[:MAX_EVENTS] or HARDWARE), *SOFTWARE)
    tried = dict.fromkeys(filter(_NAME.fullmatch, (*shown, HARDWARE[0])))
    usable = _supported(workspace, list(tried))
    events = dict.fromkeys((*shown, *asked), False) | {event: True for event in shown if event in usable}
    if missing := [event for event in events if not events[event]]:
        workspace.note("explain.counters_missing", events=", ".join(missing), hardware=HARDWARE[0] in usable)
    return events


def count(
    workspace: Workspace, arms: Sequence[tuple[Workload, float]], events: dict[str, bool]
) -> list[dict[str, float | None]]:
    """For each workload in turn, over its seconds. None stands for an event that was not counted."""
    usable = [event for event in events if events[event]]
    if not usable:
        return [dict.fromkeys(events) for _ in arms]
    with ExitStack() as files:
        outputs = [files.enter_context(tempfile.TemporaryFile(dir=workspace.scratch)) for _ in arms]
        with ExitStack() as profilers:
            watches = [
                (profilers.enter_context(perf_attached(workspace, workload, _stat(usable), output)), seconds)
                for (workload, seconds), output in zip(arms, outputs, strict=True)
            ]
            calls = [watch(seconds).calls for watch, seconds in watches]
        return [dict.fromkeys(events) | _per_call(*each, usable) for each in zip(outputs, calls, strict=True)]


def _per_call(output: IO[bytes], calls: int, events: Sequence[str]) -> dict[str, float]:
    """Clocks are in nanoseconds."""
    counted: dict[str, float] = defaultdict(float)
    output.seek(0)
    for event, value, unit in _readings(output.read().decode(), events):
        if not value.startswith("<"):
            counted[event] += float(value) * (1e6 if unit == "msec" else 1) / calls
    return counted


def _supported(workspace: Workspace, events: Sequence[str]) -> set[str]:
    trial = ["perf", *_stat(events), "--", "true"]
    tried = subprocess.run(trial, capture_output=True, text=True, cwd=workspace.scratch)
    # One name that perf does not know spoils the whole trial.
    if tried.returncode and len(events) > 1:
        return {event for event in events if _supported(workspace, [event])}
    readings = _readings(tried.stdout, events)
    return {event for event, value, _ in readings if value != "<not supported>"}


def _stat(events: Sequence[str]) -> list[str]:
    return ["stat", "-x;", "--log-fd=1", *(f"--event={event}" for event in events)]


def _readings(printed: str, events: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """(event, value, unit)"""
    for value, unit, name, *_ in (line.split(";") for line in printed.splitlines() if line.count(";") > 2):
        # perf adds :u where it may count only user code, and a hybrid processor has a line per core type.
        name = name.split("/")[1] if "/" in name else name
        event = name if name in events else name.removesuffix(":u")
        if event in events:
            yield event, value, unit
