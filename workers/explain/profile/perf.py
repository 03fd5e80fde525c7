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
from workers.explain.profile.annotate import annotate_bytes, annotate_file
from workers.explain.profile.attach import perf_attached
from workers.explain.profile.jit_map import STUB, JitMap, Method, read_jit_map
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
_DRIVER = ("__wrap_main", "benchbot_run", "Benchbot.", "coreclr_execute_assembly")
_JIT_MAP = re.compile(r"\[perf-\d+\.map\]")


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


def sample_native(workspace: Workspace, workload: Workload, seconds: float) -> Samples:
    # Optimised code has no frame pointers, so perf unwinds a copy of the stack.
    recorded, work = _record(workspace, workload, seconds, "dwarf")
    return _tally(workload, recorded, work, JitMap())


def sample_dotnet(workspace: Workspace, workload: Workload, seconds: float) -> Samples:
    recorded, work = _record(workspace, workload, seconds, "fp")
    return _tally(workload, recorded, work, read_jit_map(workload.session, workload.pid))


def _record(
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


def _tally(workload: Workload, recorded: list[Sample], work: Work, jit: JitMap) -> Samples:
    session = workload.session
    names = _demangled(session, {frame.symbol for sample in recorded for frame in sample.frames})

    def name(frame: Frame) -> str:
        method = jit.holding(frame.address)
        unnamed = f"[{PurePosixPath(frame.file).name.strip('[]')}]"
        return method.name if method else names.get(frame.symbol, _JIT_MAP.sub(STUB, unnamed))

    found = Samples()
    hits: dict[Method | tuple[str, str], Counter[int]] = defaultdict(Counter)
    for sample in recorded:
        if stack := _place(sample, list(map(name, sample.frames)), workload):
            found.add(stack)
            for leaf in sample.frames[-1:]:
                if method := jit.holding(leaf.address):
                    hits[method][leaf.address - method.address] += 1
                elif leaf.symbol in names:
                    hits[leaf.file, leaf.symbol][leaf.offset] += 1
    for key in sorted(hits, key=lambda key: -hits[key].total())[:MAX_HOT_FUNCTIONS]:
        if isinstance(key, Method):
            function, lines = key.name, annotate_bytes(session, key.code(workload.pid), hits[key])
        else:
            function, lines = names[key[1]].removeprefix(f"{LOOP}_"), annotate_file(session, *key, hits[key])
        if lines:
            found.hot_code.append(hot_code(function, lines))
    if workload.root and (asleep := round(max(1, found.stacks.total()) * work.asleep)):
        found.add([workload.root, ASLEEP], asleep)
    return found


def _place(sample: Sample, frames: list[str], workload: Workload) -> list[str] | None:
    """The stack as a flame graph shows it, or None for the driver's or the launcher's own work."""
    if workload.root is None:
        return None if sample.pid == workload.pid else [f"[{sample.program}]", *frames]
    if any(LOOP in frame for frame in frames):
        return under_root(frames, workload.root)
    if sample.thread != workload.pid:
        return [workload.root, OTHER_THREADS, *frames]
    # Otherwise the stack was deeper than perf's copy of it.
    return (
        None
        if not frames or any(frame.startswith(_DRIVER) for frame in frames)
        else [workload.root, "[…]", *frames]
    )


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
