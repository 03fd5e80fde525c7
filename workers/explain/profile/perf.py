"""Samples machine code with perf. It records from outside the sandbox, and reads symbols inside."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from workers.build.session import Command, Session
from workers.build.workspace import Workspace
from workers.explain.names import LOOP, hot_part, stable
from workers.explain.profile.annotate import annotate_file
from workers.explain.profile.attach import perf_attached
from workers.explain.profile.samples import ASLEEP, MAX_HOT_FUNCTIONS, Samples, hot_code, under_root
from workers.explain.profile.workload import Work, Workload
from workers.explain.tools import output_lines

# A prime, so that it keeps no step with a timer.
RATE = 1999
# A suite may run for minutes, and each sample holds a copy of the stack.
SUITE_RATE = 997
MAX_RECORDING = "1G"
UNKNOWN = "[unknown]"
OTHER_THREADS = "[other threads]"
_HEADER = re.compile(r"\s*(.*?) +(\d+)/(\d+) *")
_FRAME = re.compile(r"\t *([0-9a-f]+) (.+?)(?:\+0x([0-9a-f]+))? \((.*)\)")
_DRIVER = ("__wrap_main", "benchbot_run")


@dataclass(frozen=True, slots=True)
class Frame:
    address: int
    symbol: str
    offset: int
    file: str


@dataclass(frozen=True)
class Sample:
    program: str
    pid: int
    thread: int
    # From the root to the instruction that was running.
    frames: list[Frame]


def record(
    workspace: Workspace, workload: Workload, seconds: float, unwind: str
) -> tuple[list[Sample], Work]:
    arguments = ["record", "--quiet", "--output=-", "--no-buildid", "--no-buildid-cache", "--no-bpf-event"]
    # Time in the kernel then counts for the function that made the system call.
    arguments += ["--event=cpu-clock", "--user-callchains", f"--call-graph={unwind}"]
    arguments += [f"--freq={RATE if workload.root else SUITE_RATE}", f"--max-size={MAX_RECORDING}"]
    with tempfile.TemporaryFile(dir=workspace.scratch) as recording:
        with perf_attached(workspace, arguments, workload.pid, recording):
            work = workload.run(seconds)
        fields = "comm,pid,tid,ip,sym,symoff,dso"
        script = Command.shell(f"cat <&3 | perf script -i - --no-inline --no-demangle -F {fields}")
        return list(_parse(output_lines(workload.session, script, "perf script", recording))), work


def sample_native(workspace: Workspace, workload: Workload, seconds: float) -> Samples:
    # Optimised code has no frame pointers, so perf unwinds a copy of the stack.
    recorded, work = record(workspace, workload, seconds, "dwarf")
    names = _demangled(workload.session, {frame.symbol for sample in recorded for frame in sample.frames})
    found = Samples()
    hits: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for sample in recorded:
        frames = [names.get(frame.symbol) or unnamed(frame) for frame in sample.frames]
        if stack := place(sample, frames, workload):
            found.add(stack)
            if sample.frames and (leaf := sample.frames[-1]).symbol in names:
                hits[leaf.file, leaf.symbol][leaf.offset] += 1
    for file, symbol in sorted(hits, key=lambda key: -hits[key].total())[:MAX_HOT_FUNCTIONS]:
        if lines := annotate_file(workload.session, file, symbol, hits[file, symbol]):
            found.hot_code.append(hot_code(names[symbol].removeprefix(f"{LOOP}_"), lines))
    add_sleep(found, workload, work)
    return found


def place(sample: Sample, frames: list[str], workload: Workload) -> list[str] | None:
    """The stack as a flame graph shows it, or None for the driver's or the launcher's own work."""
    if workload.root is None:
        return None if sample.pid == workload.pid else [f"[{sample.program}]", *frames]
    if any(LOOP in frame for frame in frames):
        return under_root(frames, workload.root)
    if sample.thread != workload.pid:
        return [workload.root, OTHER_THREADS, *frames]
    # Otherwise the stack was deeper than perf's copy of it.
    return (
        None if not frames or any(frame in _DRIVER for frame in frames) else [workload.root, "[…]", *frames]
    )


def add_sleep(found: Samples, workload: Workload, work: Work) -> None:
    if workload.root and (count := round(max(1, found.stacks.total()) * work.asleep)):
        found.add([workload.root, ASLEEP], count)


def unnamed(frame: Frame) -> str:
    return f"[{PurePosixPath(frame.file).name.strip('[]')}]"


def _parse(lines: Iterable[str]) -> Iterator[Sample]:
    sample = None
    for line in lines:
        if sample and (frame := _FRAME.fullmatch(line)):
            # The unwinder ends a stack that it cannot finish with an address of all ones.
            if frame[1].strip("f"):
                sample.frames.insert(
                    0, Frame(int(frame[1], 16), frame[2], int(frame[3] or "0", 16), frame[4])
                )
        elif header := _HEADER.fullmatch(line):
            sample = Sample(header[1], int(header[2]), int(header[3]), [])
        elif sample:
            yield sample
            sample = None


def _demangled(session: Session, symbols: set[str]) -> dict[str, str]:
    """By the same rules as objdump's, which also know Rust's newer scheme."""
    ordered = sorted(symbols - {UNKNOWN})
    with tempfile.TemporaryFile(dir=session.spool) as given:
        given.write("".join(f"{symbol}\n" for symbol in ordered).encode())
        names = output_lines(session, Command.shell("c++filt --no-verbose <&3"), "c++filt", given)
        return {symbol: hot_part(stable(name)) for symbol, name in zip(ordered, names, strict=False)}
