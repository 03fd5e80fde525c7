"""Samples machine code with perf, from outside the sandbox."""

import re
from collections import Counter, defaultdict
from contextlib import AbstractContextManager
from pathlib import PurePosixPath
from typing import IO

from workers.build.workspace import Workspace
from workers.explain.names import LOOP
from workers.explain.profile.annotate import annotate_bytes, annotate_file
from workers.explain.profile.attach import Watch, perf_attached
from workers.explain.profile.jit_map import STUB, JitMap, Method, read_jit_map
from workers.explain.profile.perf_script import Frame, Sample, demangled, read_recording
from workers.explain.profile.sampler import Sampler
from workers.explain.profile.samples import ASLEEP, Samples, hot_code, hottest, steady, under_root
from workers.explain.profile.workload import Work, Workload
from workers.model.explain import HotCode

# Primes, so that they keep no step with a timer. Each sample holds a copy of the stack, so only a short
# stretch gets the top rate, and a suite, which may run for minutes, gets the lowest.
TOP_RATE, RATE, SUITE_RATE = 9973, 1999, 997
RECORD = (
    *("record", "--quiet", "--output=-", "--max-size=1G", "--event=cpu-clock"),
    *("--no-buildid", "--no-buildid-cache", "--no-bpf-event"),
    # Time in the kernel then counts for the function that made the system call.
    "--user-callchains",
)
OTHER_THREADS = "[other threads]"
_DRIVER = ("__wrap_main", "benchbot_run", "Benchbot.", "coreclr_execute_assembly")
_JIT_MAP = re.compile(r"\[perf-\d+\.map\]")


class NativeSampler(Sampler):
    top_rate = TOP_RATE
    # Optimised code has no frame pointers, so perf unwinds a copy of the stack.
    unwind = "dwarf"

    def __init__(self, workspace: Workspace, workload: Workload) -> None:
        super().__init__(workspace, workload)
        self._names: dict[str, str] = {}
        # Samples by offset, in each method or (file, symbol).
        self._hits: dict[Method | tuple[str, str], Counter[int]] = defaultdict(Counter)

    def stretch(self, short: bool, recording: IO[bytes]) -> AbstractContextManager[Watch]:
        rate = TOP_RATE if short else RATE if self.workload.root else SUITE_RATE
        arguments = [*RECORD, f"--call-graph={self.unwind}", f"--freq={rate}"]
        return perf_attached(self.workspace, self.workload, arguments, recording)

    def read(self, recording: IO[bytes], work: Work) -> None:
        session, root, jit = self.workload.session, self.workload.root, self._jit_map()
        recorded = read_recording(session, recording)
        counts = Counter(recorded)
        self._names |= demangled(session, {frame.symbol for sample in counts for frame in sample.frames})
        found, running = Samples(), {}
        for sample, count in counts.items():
            if stack := _place(sample, [self._name(frame, jit) for frame in sample.frames], self.workload):
                found.add(stack, count)
                running[sample] = stack[-1]
                for leaf in sample.frames[-1:]:
                    if method := jit.holding(leaf.address):
                        self._hits[method][leaf.address - method.address] += count
                    elif leaf.symbol in self._names:
                        self._hits[leaf.file, leaf.symbol][leaf.offset] += count
        self.steady = steady([running[sample] for sample in recorded if sample in running], work.calls)
        if root and (asleep := round(max(1, found.stacks.total()) * work.asleep / max(1, work.busy))):
            found.add([root, ASLEEP], asleep)
        self.samples.stacks += found.stacks

    def hot_code(self) -> list[HotCode]:
        session, found = self.workload.session, []
        for key, hits in hottest(self._hits):
            if isinstance(key, Method):
                name, lines = key.name, annotate_bytes(session, key.code(self.workload.pid), hits)
            else:
                name, lines = self._names[key[1]].removeprefix(f"{LOOP}_"), annotate_file(session, *key, hits)
            if lines:
                found.append(hot_code(name, lines))
        return found

    def _jit_map(self) -> JitMap:
        return JitMap()

    def _name(self, frame: Frame, jit: JitMap) -> str:
        if method := jit.holding(frame.address):
            return method.name
        if name := self._names.get(frame.symbol):
            return name
        return _JIT_MAP.sub(STUB, f"[{PurePosixPath(frame.file).name.strip('[]')}]")


class DotnetSampler(NativeSampler):
    unwind = "fp"

    def _jit_map(self) -> JitMap:
        return read_jit_map(self.workload.session, self.workload.pid)


def _place(sample: Sample, frames: list[str], workload: Workload) -> list[str] | None:
    """The stack as a flame graph shows it, or None for the driver's or the launcher's own work."""
    if workload.root is None:
        return None if sample.pid == workload.pid else [f"[{sample.program}]", *frames]
    if any(LOOP in frame for frame in frames):
        return under_root(frames, workload.root)
    if sample.thread != workload.pid:
        return [workload.root, OTHER_THREADS, *frames]
    if not frames or any(frame.startswith(_DRIVER) for frame in frames):
        return None
    # The stack was deeper than perf's copy of it.
    return [workload.root, "[…]", *frames]
