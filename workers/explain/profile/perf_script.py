"""Turns perf's recording into stacks. That takes the job's binaries, so it happens in their sandbox."""

import re
import tempfile
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import IO

from workers.build.session import Command, Session
from workers.explain.names import hot_part, stable
from workers.explain.tools import output_lines

UNKNOWN = "[unknown]"
SCRIPT = (
    "cat <&3 | perf script -i - --no-inline --no-demangle --kallsyms=/dev/null"
    " -F comm,pid,tid,ip,sym,symoff,dso"
)
_HEADER = re.compile(r"\s*(.*?) +(\d+)/(\d+) *")
_FRAME = re.compile(r"\t *([0-9a-f]+) (.+?)(?:\+0x([0-9a-f]+))? \((.*)\)")


@dataclass(frozen=True, slots=True)
class Frame:
    address: int
    symbol: str
    offset: int
    file: str


@dataclass(frozen=True, eq=False)
class Sample:
    program: str
    pid: int
    thread: int
    # From the root to the instruction that was running.
    frames: list[Frame]


def read_recording(session: Session, recording: IO[bytes]) -> list[Sample]:
    """In order of time. Most are repeats, which are parsed once and are the same object."""
    lines, parse = output_lines(session, Command.shell(SCRIPT), "perf script", recording), cache(_parse)
    # An empty line ends each sample.
    return [sample for filled, block in groupby(lines, bool) if filled and (sample := parse(*block))]


def demangled(session: Session, symbols: set[str]) -> dict[str, str]:
    """By the same rules as objdump's, which also know Rust's newer scheme."""
    ordered = sorted(symbols - {UNKNOWN})
    with tempfile.TemporaryFile(dir=session.spool) as given:
        given.write("".join(f"{symbol}\n" for symbol in ordered).encode())
        names = output_lines(session, Command.shell("c++filt --no-verbose <&3"), "c++filt", given)
        return {symbol: hot_part(stable(name)) for symbol, name in zip(ordered, names, strict=False)}


def _parse(first: str, *rest: str) -> Sample | None:
    header = _HEADER.fullmatch(first)
    frames = [
        Frame(int(frame[1], 16), frame[2], int(frame[3] or "0", 16), frame[4])
        for frame in map(_FRAME.fullmatch, reversed(rest))
        # The unwinder ends a stack that it cannot finish with an address of all ones.
        if frame and frame[1].strip("f")
    ]
    return Sample(header[1], int(header[2]), int(header[3]), frames) if header else None
