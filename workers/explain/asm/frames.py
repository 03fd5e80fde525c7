"""How much stack a function takes, counted as GCC's -fstack-usage counts it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from workers.explain.asm.flow import Instruction, follow

_NUMBER = r"(0x[0-9a-fA-F]+|\d+)"
_X86_ADJUST = re.compile(rf"rsp, ?{_NUMBER}")
_X86_PROBE_END = re.compile(rf"r11, ?(?:\[rsp-)?{_NUMBER}\]?")
_ARM_ADJUST = re.compile(rf"sp, sp, #{_NUMBER}(?:, lsl #(12))?")
_ARM_WRITE_BACK = re.compile(r"\[sp, #(-?\w+)\]!|\[sp\], #(-?\w+)")
_ARM_CONSTANT = re.compile(rf"(x\d+), #{_NUMBER}")


class Stack(NamedTuple):
    depth: int
    # A constant that a later instruction may move the stack pointer by, or to.
    held: tuple[str, int] = ("", 0)
    varies: bool = False


def frame_bytes(code: Sequence[Instruction], arm64: bool) -> int | None:
    """None when the size is decided at run time."""
    # On x86-64 the return address counts.
    step, entry = (_arm_step, Stack(0)) if arm64 else (_x86_step, Stack(8))
    states = follow(code, entry, step).values()
    return None if any(state.varies for state in states) else max((s.depth for s in states), default=None)


def _x86_step(stack: Stack, instruction: Instruction) -> Stack:
    mnemonic, operands = instruction.mnemonic, instruction.operands
    if mnemonic in ("push", "pop"):
        return _deeper(stack, 8 if mnemonic == "push" else -8)
    if mnemonic in ("sub", "add", "and") and (found := _X86_ADJUST.fullmatch(operands)):
        amount = (_value(found[1]) + 2**63) % 2**64 - 2**63
        return _deeper(stack, amount if mnemonic == "sub" else -amount)
    if mnemonic == "sub" and operands.startswith("rsp,"):
        return stack._replace(varies=True)
    # A large frame is touched a page at a time, in a loop that ends where r11 points.
    if mnemonic in ("sub", "lea") and (found := _X86_PROBE_END.fullmatch(operands)):
        return stack._replace(held=("r11", stack.depth + _value(found[1])))
    if mnemonic in ("cmp", "mov") and operands.replace(" ", "") == "rsp,r11":
        return stack._replace(depth=stack.held[1])
    return stack


def _arm_step(stack: Stack, instruction: Instruction) -> Stack:
    mnemonic, operands = instruction.mnemonic, instruction.operands
    sign = {"sub": 1, "add": -1}.get(mnemonic)
    if found := _ARM_WRITE_BACK.search(operands):
        return _deeper(stack, -_value(found[1] or found[2]))
    if sign and (found := _ARM_ADJUST.fullmatch(operands)):
        return _deeper(stack, sign * (_value(found[1]) << int(found[2] or 0)))
    if sign and operands == f"sp, sp, {stack.held[0]}":
        return _deeper(stack, sign * stack.held[1])
    if mnemonic in ("sub", "addvl") and operands.startswith("sp, "):
        return stack._replace(varies=True)
    if mnemonic == "mov" and (found := _ARM_CONSTANT.fullmatch(operands)):
        return stack._replace(held=(found[1], _value(found[2])))
    return stack


def _deeper(stack: Stack, amount: int) -> Stack:
    return stack._replace(depth=stack.depth + amount)


def _value(number: str) -> int:
    return int(number, 16 if "0x" in number else 10)
