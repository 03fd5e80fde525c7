"""The symbols and instructions of a linked file, as objdump tells them."""

import re
import shutil
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from workers.explain.asm.flow import Instruction
from workers.explain.names import stable

_SYMBOL = re.compile(r"([0-9a-f]{16}) .{6}([FO]) (\S+)\t([0-9a-f]{16}) (?: .{11}\S*)? *(?:\.\w+ )?(.+)")
_INSTRUCTION = re.compile(r" *([0-9a-f]+):\t(?:(?:notrack|bnd|addr32) )?(\S+)\s*(.*?)\s*(?://.*)?")


@dataclass(frozen=True, order=True)
class Symbol:
    address: int
    name: str
    size: int
    is_function: bool


class Symbols:
    def __init__(self, table: Iterable[str]) -> None:
        found = [
            Symbol(int(entry[1], 16), stable(entry[5]), int(entry[4], 16), entry[2] == "F")
            for entry in map(_SYMBOL.fullmatch, table)
            if entry and int(entry[4], 16) and not entry[3].startswith("*")
        ]
        # Of several names for one address, the first in the alphabet stands for all.
        self._symbols = sorted({symbol.address: symbol for symbol in sorted(found, reverse=True)}.values())
        self._addresses = [symbol.address for symbol in self._symbols]
        self.functions = [symbol for symbol in self._symbols if symbol.is_function]

    def holding(self, address: int) -> Symbol | None:
        position = bisect_right(self._addresses, address) - 1
        symbol = self._symbols[position] if position >= 0 else None
        return symbol if symbol and address < symbol.address + symbol.size else None


def objdump_for(arm64: bool) -> str:
    cross = f"{'aarch64' if arm64 else 'x86_64'}-linux-gnu-objdump"
    return cross if shutil.which(cross) else "objdump"


def listing_command(arm64: bool) -> list[str]:
    return [objdump_for(arm64), "--wide", "--no-show-raw-insn", *([] if arm64 else ["-Mintel"])]


def instructions(listing: Iterable[str]) -> Iterator[Instruction]:
    for line in listing:
        if found := _INSTRUCTION.fullmatch(line):
            yield Instruction(int(found[1], 16), found[2], found[3])
