"""A function's instructions, each with the samples that fell on it."""

import platform
import re
from collections import Counter
from collections.abc import Iterable

from workers.build.session import Command, Session
from workers.explain.asm.objdump import instructions, listing_command
from workers.explain.tools import output_lines

_ADDRESS = re.compile(r"\b([0-9a-f]+) <(.*)>$")


def host_listing_command() -> list[str]:
    return listing_command(arm64=platform.machine() == "aarch64")


def annotate_file(session: Session, file: str, symbol: str, hits: Counter[int]) -> list[tuple[int, str]]:
    """`hits` are by offset. Empty when the file has gone, or does not name the function."""
    argv = [*host_listing_command(), f"--disassemble={symbol}", "--", file]
    command = Command(["sh", "-c", '"$@" | c++filt --no-verbose', "sh", *argv])
    return annotate(output_lines(session, command, "objdump"), hits)


def annotate(listing: Iterable[str], hits: Counter[int]) -> list[tuple[int, str]]:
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
