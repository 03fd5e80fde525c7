"""Replaces addresses with names and labels, so that code which only moved reads the same."""

import re
from collections.abc import Mapping, Sequence

from workers.explain.asm.flow import Instruction, follow
from workers.explain.asm.objdump import Symbols
from workers.explain.names import stable

_PADDING = re.compile(r"((data16|cs) )*nop.*|xchg ax,ax")
_ADDRESS = re.compile(r"\b([0-9a-f]+) <(.*)>$")
_RIP_RELATIVE = re.compile(r"(.*)rip[+-]0x[0-9a-f]+(.*?) *# (.*)")
_ABSOLUTE = re.compile(r"0x[0-9a-f]{6,8}\b")
_PAGE = re.compile(r"(x\d+), ([0-9a-f]+)")
_PAGE_OFFSET = re.compile(r"\b(x\d+)(?:, #(0x[0-9a-f]+|\d+))?(\]?)$")
_REGISTER = re.compile(r"\b[xw](\d+)\b")
_WRITES_NO_REGISTER = re.compile(r"st.*|c[cb]?m[pn]|tst|[ct]bn?z|prfm|br")


class Normaliser:
    def __init__(self, symbols: Symbols, arm64: bool, fixed_addresses: range) -> None:
        """`fixed_addresses` are those that code which is not position-independent holds as numbers."""
        self._symbols = symbols
        self._arm64 = arm64
        self._fixed = fixed_addresses

    def lines(self, code: Sequence[Instruction]) -> list[str]:
        targets = {instruction.target for instruction in code}
        labelled = (instruction.address for instruction in code if instruction.address in targets)
        labels = {address: f".L{number}" for number, address in enumerate(labelled, 1)}
        pages = _pages(code) if self._arm64 else {}
        lines = []
        for instruction in code:
            if instruction.address in labels:
                lines.append(f"{labels[instruction.address]}:")
            if not _PADDING.fullmatch(f"{instruction.mnemonic} {instruction.operands}"):
                operands = self._operands(instruction, labels, pages.get(instruction.address, {}))
                lines.append(f"{instruction.mnemonic:7} {operands}".rstrip())
        return lines

    def _operands(self, instruction: Instruction, labels: Mapping[int, str], pages: Mapping[str, int]) -> str:
        def named(found: re.Match[str]) -> str:
            address = int(found[1], 16)
            return labels.get(address) or self._name(address, found[2])

        def absolute(found: re.Match[str]) -> str:
            return self._name(int(found[0], 16)) if int(found[0], 16) in self._fixed else found[0]

        operands = instruction.operands
        if instruction.mnemonic == "adrp":
            return f"{operands.partition(',')[0]}, <page>"
        if (
            (use := _PAGE_OFFSET.search(operands))
            and use[1] in pages
            and (use[3] or instruction.mnemonic == "add")
        ):
            address = pages[use[1]] + int(use[2] or "0", 0)
            return f"{operands[: use.start()]}{use[1]}, {self._name(address)}{use[3]}"
        if relative := _RIP_RELATIVE.fullmatch(operands):
            return f"{relative[1]}{_ADDRESS.sub(named, relative[3])}{relative[2]}"
        if _ADDRESS.search(operands):
            return _ADDRESS.sub(named, operands)
        return operands if self._arm64 else _ABSOLUTE.sub(absolute, operands)

    def _name(self, address: int, guess: str = "") -> str:
        """objdump's own `guess` is the nearest symbol however far, so it counts only for imports."""
        if symbol := self._symbols.holding(address):
            offset = (
                "" if symbol.is_function or address == symbol.address else f"+{address - symbol.address:#x}"
            )
            return f"<{symbol.name}{offset}>"
        if "@" in guess and not re.search(r"[+-]0x[0-9a-f]+", guess):
            return f"<{stable(guess)}>"
        return "<data>"


def _pages(code: Sequence[Instruction]) -> Mapping[int, Mapping[str, int]]:
    """Arm64 builds an address in two steps. This tells, at each address, which registers hold the first."""
    none: Mapping[str, int] = {}
    direct = follow(code, none, _track_pages)
    # Exception handlers are entered from calls, and the cases of a switch from an indirect jump.
    leaving = [each for kind in ("bl", "blr", "br") for each in code if each.mnemonic == kind]
    held = {register: page for each in leaving for register, page in direct.get(each.address, none).items()}
    return follow(code, none, _track_pages, held)


def _track_pages(pages: Mapping[str, int], instruction: Instruction) -> Mapping[str, int]:
    mnemonic, operands = instruction.mnemonic, instruction.operands
    if mnemonic == "adrp" and (found := _PAGE.match(operands)):
        return {**pages, found[1]: int(found[2], 16)}
    if not pages or _WRITES_NO_REGISTER.fullmatch(mnemonic):
        return pages
    first, _, rest = operands.partition(", ")
    if mnemonic == "mov" and rest in pages:
        return {**pages, first: pages[rest]}
    written = {"bl": "x0 x1", "blr": "x0 x1", "ldp": operands.partition("[")[0]}.get(mnemonic, first)
    lost = {f"x{number}" for number in _REGISTER.findall(written)}
    return {register: page for register, page in pages.items() if register not in lost}
