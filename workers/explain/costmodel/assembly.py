"""Counts the instructions of llc's output, less the return and loop-invariant set-up.

Set-up is whatever builds a value from constants alone, which a loop would hoist. It is found by following
which registers hold such values.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_START = re.compile(r"f(\d+):")
# Labels carry the function's place in its module.
_LABEL_NUMBER = re.compile(r"(\.L(?:CPI|BB|JTI))\d+(?=_)")
_COMMENT = re.compile(r"//.*|(?:^|\s)#[ #].*")

_ARM_REGISTER = re.compile(r"(?<![\w.])(?:[wx](\d+)|[bhsdqvz](\d+)|p(\d+)|w?sp)\b")
_ARM_SET_UP = re.compile(r"mov[ikzn]?|mvni|fmov|dupm?|adrp?|add|ldr|ld1r\w*|ptrue|pfalse|index|fneg|orr|bic")
_X86_REGISTER = re.compile(r"%(?:[xyz]mm(\d+)|r(\d+)[dwb]?|[re]?([abcd])[xlh]|[re]?(si|di|bp|sp)l?|k(\d))\b")
_X86_SET_UP = re.compile(r"v?(mov|p?broadcast|pmov[sz]x)\w*|kmov.|lea.")
# With one register as every source, these give all zeros or all ones whatever it held.
_X86_IDIOM = re.compile(r"v?(p?xor\w*|pcmpeq[bwd])|kxn?or.")


@dataclass(frozen=True)
class _Effect:
    written: frozenset[object]
    read: frozenset[object]
    may_be_set_up: bool


def functions(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number of each function, with its instructions and labels."""
    number, lines = None, []
    for raw in text.splitlines():
        if start := _START.match(raw):
            number, lines = int(start[1]), list[str]()
        elif number is not None and raw.startswith(".Lfunc_end"):
            yield number, lines
            number = None
        elif number is not None:
            line = _LABEL_NUMBER.sub(r"\1", " ".join(_COMMENT.sub("", raw).split()))
            if line and (not line.startswith(".") or line.startswith(".LBB")):
                lines.append(line)


def count(lines: list[str], architecture: str) -> tuple[int, str]:
    """The count, and a listing that marks what was left out."""
    effect_of: Callable[[str, str], _Effect] = _arm if architecture == "aarch64" else _x86
    constants: set[object] = set()
    size, listing = 0, []
    for line in lines:
        mnemonic, _, operands = line.partition(" ")
        effect = effect_of(mnemonic, operands)
        if line.endswith(":"):
            constants.clear()
            listing.append(line)
        elif mnemonic in ("ret", "retq", "vzeroupper"):
            listing.append(f"  {line}  ; return")
        elif effect.may_be_set_up and effect.read <= constants:
            constants |= effect.written
            listing.append(f"  {line}  ; set-up")
        else:
            constants = set() if mnemonic in ("bl", "callq") else constants - effect.written
            size += 1
            listing.append(f"  {line}")
    return size, "\n".join(listing)


def _registers(pattern: re.Pattern[str], text: str) -> list[object]:
    """The same for every width of one register."""
    return [found.groups() for found in pattern.finditer(text)]


def _arm(mnemonic: str, operands: str) -> _Effect:
    registers = _registers(_ARM_REGISTER, operands)
    written = registers[: 2 if mnemonic in ("ldp", "ld2") else 1]
    target = operands.partition(",")[0]
    immediate_logic = mnemonic in ("orr", "bic") and len(registers) == 1 and "zr" not in operands
    keeps_part = mnemonic == "movk" or "[" in target or "/m" in operands or immediate_logic
    read = registers if keeps_part else registers[1:]
    return _Effect(frozenset(written), frozenset(read), bool(_ARM_SET_UP.fullmatch(mnemonic)))


def _x86(mnemonic: str, operands: str) -> _Effect:
    sources, _, target = operands.rpartition(", ")
    read, written = _registers(_X86_REGISTER, sources), _registers(_X86_REGISTER, target)
    if "(" in target:
        return _Effect(frozenset(), frozenset(read), may_be_set_up=False)
    if "{" in target:
        return _Effect(frozenset(written[:1]), frozenset(read + written), may_be_set_up=False)
    if not sources and re.fullmatch(r"i?(mul|div).|c[bwlq]t[wldoq]", mnemonic):
        written += _registers(_X86_REGISTER, "%rax %rdx")
    same_sources = len({*read, *([] if len(read) > 1 else written)}) == 1 and "(" not in sources
    all_ones = mnemonic.startswith("vpternlog") and sources.startswith("$255,")
    if all_ones or (read and same_sources and _X86_IDIOM.fullmatch(mnemonic)):
        return _Effect(frozenset(written), frozenset(), may_be_set_up=True)
    return _Effect(frozenset(written), frozenset(read), bool(_X86_SET_UP.fullmatch(mnemonic)))
