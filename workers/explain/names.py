"""Function names that mean the same on both sides."""

import re

# The drivers' names for the loop that calls a benchmark.
LOOP = "benchbot_loop"
NAME_LIMIT = 1000
# Numbers and hashes that a compiler or linker hands out in order, so that any edit changes them.
_SERIAL = re.compile(r"(\.llvm)?\.\d+\b|::h[0-9a-f]{16}\b")
_COLD = re.compile(r"\.cold$| \[clone \.cold\]")


def stable(name: str) -> str:
    return _SERIAL.sub("", name[:NAME_LIMIT])


def hot_part(name: str) -> str:
    """The function that a cold part was split from. Any other name stays as it is."""
    return _COLD.sub("", name)
