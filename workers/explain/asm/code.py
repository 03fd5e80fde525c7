"""A function's code, in a form in which only real changes differ."""

from dataclasses import dataclass

from workers.model.explain import CodeSize


@dataclass(frozen=True)
class Code:
    name: str
    file: str
    # A line for each instruction, with no addresses. Jumps name labels, which are lines such as ".L1:".
    text: str
    size: CodeSize
