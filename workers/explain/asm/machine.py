"""The functions of a program or shared library."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from workers.build.session import Command, Session
from workers.build.untrusted_files import open_inside
from workers.explain.asm.code import Code
from workers.explain.asm.frames import frame_bytes
from workers.explain.asm.normalise import Normaliser
from workers.explain.asm.objdump import Symbols, instructions, listing_command, objdump_for
from workers.explain.names import hot_part
from workers.explain.tools import output_lines
from workers.model.errors import JobError
from workers.model.explain import CodeSize

MAX_CODE_BYTES = 16 << 20
# An ELF header's type and machine.
EXECUTABLE, SHARED, X86_64, ARM64 = 2, 3, 62, 183
_SEGMENT = re.compile(r"LOAD off +\S+ vaddr (0x[0-9a-f]+) .*\n.* memsz (0x[0-9a-f]+)")


def machine_code(session: Session, folder: Path, path: str, shown_as: str) -> list[Code]:
    """The functions of `path`, a file inside `folder`, which the session can read."""
    kind, machine = _header(folder, path)
    if kind not in (EXECUTABLE, SHARED) or machine not in (X86_64, ARM64):
        problem = "is not a program or shared library for x86-64 or Arm64"
        raise JobError("explain", f"{path} on {session.name} {problem}.")
    functions = _functions(session, folder, path, shown_as, machine == ARM64, kind == EXECUTABLE)
    return _with_cold_parts(list(functions))


def _header(folder: Path, path: str) -> tuple[int, int]:
    file = open_inside(folder, path)
    if file is None:
        return 0, 0
    with file:
        header = file.read(20)
    if not header.startswith(b"\x7fELF"):
        return 0, 0
    return int.from_bytes(header[16:18], "little"), int.from_bytes(header[18:20], "little")


def _functions(
    session: Session, folder: Path, path: str, shown_as: str, arm64: bool, fixed: bool
) -> Iterator[Code]:
    def dump(*argv: str) -> Iterator[str]:
        command = Command([*argv, "--demangle", f"./{path}"], cwd=folder)
        return output_lines(session, command, f"objdump of {path}")

    objdump = objdump_for(arm64)
    symbols = Symbols(dump(objdump, "--syms"))
    if not symbols.functions and not fixed:
        symbols = Symbols(dump(objdump, "--dynamic-syms"))
    if not symbols.functions:
        raise JobError("explain", f"{path} has no symbols on {session.name}. Build it without stripping.")
    if sum(function.size for function in symbols.functions) > MAX_CODE_BYTES:
        limit = f"more than {MAX_CODE_BYTES >> 20} MB of code"
        raise JobError("explain", f"{path} has {limit}. Name a smaller library under [asm] binaries.")
    segments = _SEGMENT.findall("\n".join(dump(objdump, "--private-headers"))) if fixed else []
    bounds = [int(start, 16) + end for start, size in segments for end in (0, int(size, 16))] or [0]
    normaliser = Normaliser(symbols, arm64, range(min(bounds), max(bounds)))
    listing = instructions(dump(*listing_command(arm64), "--disassemble", "--disassemble-zeroes"))
    for symbol, members in groupby(listing, lambda instruction: symbols.holding(instruction.address)):
        session.raise_if_stopped()
        if symbol and symbol.is_function:
            code = list(members)
            size = CodeSize(
                instructions=len(code), code_bytes=symbol.size, frame_bytes=frame_bytes(code, arm64)
            )
            yield Code(symbol.name, shown_as, "\n".join(normaliser.lines(code)), size)


def _with_cold_parts(functions: list[Code]) -> list[Code]:
    """Puts each cold part below the function that it was split from."""
    names = {function.name for function in functions}
    cold: dict[str, list[Code]] = defaultdict(list)
    hot: list[Code] = []
    for function in functions:
        owner = hot_part(function.name)
        (cold[owner] if owner != function.name and owner in names else hot).append(function)
    for position, function in enumerate(hot):
        # Static functions may share a name, so the jump to the part tells whose it is.
        parts = cold[function.name]
        if parts and (f"<{parts[0].name}>" in function.text or len(parts) == 1):
            part = parts.pop(0)
            text = f"{function.text}\n; cold part\n{part.text.replace('.L', '.Lcold')}"
            size = function.size.model_copy(update={"cold_bytes": part.size.code_bytes})
            hot[position] = replace(function, text=text, size=size)
    return hot + [part for parts in cold.values() for part in parts]
