"""The names of the methods that .NET compiled, from its perf map, and their code, from the live process.

perf itself finds no map for a process in a pid namespace. .NET 10 stops writing a jitdump file early.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from workers.build.session import Command, Session
from workers.explain.names import LOOP, NAME_LIMIT
from workers.explain.tools import output_lines

MAX_MAP_BYTES = 64 << 20
MAX_METHOD_BYTES = 1 << 20
STUB = "[stub]"
_ENTRY = re.compile(r"(?:0x)?([0-9a-fA-F]{1,16}) ([0-9a-fA-F]{1,8}) (.*)")
# As in "instance int32 [assembly] Space.Type::Method(int32)[OptimizedTier1]".
_METHOD = re.compile(r"\[[^\]\s]+\] ([^(]+)\(")


@dataclass(frozen=True)
class Method:
    address: int
    size: int
    name: str

    def code(self, pid: int) -> bytes:
        """Empty where the runner may not read the process's memory."""
        try:
            with Path(f"/proc/{pid}/mem").open("rb") as memory:
                return os.pread(memory.fileno(), min(self.size, MAX_METHOD_BYTES), self.address)
        except OSError:
            return b""


class JitMap:
    def __init__(self, lines: Iterable[str] = ()) -> None:
        entries = filter(None, map(_ENTRY.fullmatch, lines))
        methods = (Method(int(entry[1], 16), int(entry[2], 16), _plain(entry[3])) for entry in entries)
        self._methods = {method.address: method for method in methods}
        self._addresses = sorted(self._methods)

    def holding(self, address: int) -> Method | None:
        position = bisect_right(self._addresses, address)
        method = self._methods[self._addresses[position - 1]] if position else None
        return method if method and address < method.address + method.size else None


def jit_env(session: Session) -> dict[str, str]:
    return {
        "DOTNET_PerfMapEnabled": "3",
        "DOTNET_PerfMapJitDumpPath": session.env["TMPDIR"],
        # While code is mapped twice, perf reports offsets into a file in place of addresses.
        "DOTNET_EnableWriteXorExecute": "0",
    }


def read_jit_map(session: Session, pid: int) -> JitMap:
    """The file is named after the pid that the process has inside the sandbox."""
    status = Path(f"/proc/{pid}/status").read_bytes()
    inner = int(re.findall(rb"^NSpid:.*\b(\d+)$", status, re.MULTILINE)[-1])
    command = Command(["head", f"--bytes={MAX_MAP_BYTES}", f"{session.env['TMPDIR']}/perf-{inner}.map"])
    return JitMap(output_lines(session, command, "Reading the JIT's symbols"))


def _plain(name: str) -> str:
    found = _METHOD.search(name[:NAME_LIMIT])
    plain = found[1].replace("::", ".") if found else STUB
    # A benchmark that sets up no frame hides the loop from the unwinder, but not the loop's caller.
    return LOOP if plain == "Benchbot.Repeater.Run" else plain
