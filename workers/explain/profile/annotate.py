"""A function's instructions, each with the samples that fell on it."""

import platform
import re
import tempfile
from collections import Counter
from collections.abc import Iterable

from workers.build.session import Command, Session
from workers.explain.asm.objdump import instructions, listing_command
from workers.explain.tools import output_lines

_ADDRESS = re.compile(r"\b([0-9a-f]+) <(.*)>$")


def annotate_file(session: Session, file: str, symbol: str, hits: Counter[int]) -> list[tuple[int, str]]:
    """`hits` are by offset. Empty when the file has gone, or does not name the function."""
    argv = [*listing_command(_on_arm64()), f"--disassemble={symbol}", "--", file]
    command = Command(["sh", "-c", '"$@" | c++filt --no-verbose', "sh", *argv])
    return _annotate(output_lines(session, command, "objdump"), hits)


def annotate_bytes(session: Session, code: bytes, hits: Counter[int]) -> list[tuple[int, str]]:
    if not code:
        return []
    machine = "aarch64" if _on_arm64() else "i386:x86-64"
    argv = [
        *listing_command(_on_arm64()),
        "--disassemble-all",
        "--target=binary",
        f"--architecture={machine}",
    ]
    command = Command(["sh", "-c", 'file=$(mktemp) && cat <&3 >"$file" && "$@" "$file"', "sh", *argv])
    with tempfile.TemporaryFile(dir=session.spool) as given:
        given.write(code)
        return _annotate(output_lines(session, command, "objdump", given), hits)


def _on_arm64() -> bool:
    return platform.machine() == "aarch64"


def _annotate(listing: Iterable[str], hits: Counter[int]) -> list[tuple[int, str]]:
    code = list(instructions(listing))
    start, end = (code[0].address, code[-1].address) if code else (0, 0)

    def relative(found: re.Match[str]) -> str:
        address = int(found[1], 16)
        return f"+{address - start:x}" if start <= address <= end else f"<{found[2]}>"

    return [
        (
            hits[each.address - start],
            f"{each.address - start:+5x}  {each.mnemonic:7} {_ADDRESS.sub(relative, each.operands)}".rstrip(),
        )
        for each in code
    ]
