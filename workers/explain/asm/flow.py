"""Follows a function's jumps, to know what holds at each instruction."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

State = TypeVar("State")

_NO_RETURN = re.compile(r"(repz )?ret\w*|jmp|b|br|ud2|hlt|int3|brk|udf")
_BRANCH = re.compile(r"j\w+|loop\w*|b|b\.\w+|[ct]bn?z")
_TARGET = re.compile(r"(?:^|, )([0-9a-f]+)(?: <|$)")


@dataclass(frozen=True, slots=True)
class Instruction:
    address: int
    mnemonic: str
    operands: str

    @property
    def target(self) -> int | None:
        """Where a direct jump leads."""
        found = _BRANCH.fullmatch(self.mnemonic) and _TARGET.search(self.operands)
        return int(found[1], 16) if found else None


def follow(
    code: Sequence[Instruction],
    entry: State,
    step: Callable[[State, Instruction], State],
    elsewhere: State | None = None,
) -> dict[int, State]:
    """{address: the state before that instruction}, along the first path found to it.

    Code that no direct jump reaches starts from `elsewhere`, or else from the first indirect jump.
    """
    positions = {instruction.address: position for position, instruction in enumerate(code)}
    before: dict[int, State] = {}
    indirect: list[State] = []

    def walk(start: int, state: State) -> None:
        pending = [(start, state)]
        while pending:
            position, state = pending.pop()
            while position < len(code) and (instruction := code[position]).address not in before:
                before[instruction.address] = state
                state = step(state, instruction)
                if (target := instruction.target) in positions:
                    pending.append((positions[target], state))
                elif target is None and instruction.mnemonic in ("jmp", "br"):
                    indirect.append(state)
                if _NO_RETURN.fullmatch(instruction.mnemonic):
                    break
                position += 1

    walk(0, entry)
    for state in indirect[:1] if elsewhere is None else [elsewhere]:
        for position in range(len(code)):
            walk(position, state)
    return before
