"""What a sampler found for one benchmark on one arm."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

from workers.explain.names import LOOP
from workers.model.explain import HotCode

Stack = tuple[str, ...]
Place = TypeVar("Place")

ASLEEP = "[asleep]"
MAX_DEPTH = 100
MAX_HOT_FUNCTIONS = 5
MAX_HOT_LINES = 400
# For `steady`. Chance alone gives a dispersion of 1.
PARTS, CALLS_A_PART, FUNCTIONS_TESTED, MAX_DISPERSION = 8, 20, 10, 2.5


@dataclass
class Samples:
    stacks: Counter[Stack] = field(default_factory=Counter)
    # What a sample is worth, where 1 is one that owes nothing to the one before.
    independence: float = 1.0

    def add(self, frames: Sequence[str], count: int = 1) -> None:
        if len(frames) > MAX_DEPTH:
            frames = [*frames[: MAX_DEPTH // 2], "[…]", *frames[-MAX_DEPTH // 2 :]]
        self.stacks[tuple(frames)] += count

    def shares(self) -> dict[str, float]:
        """Each function's own share, largest first. Code with no name counts for its nearest named caller."""
        own: Counter[str] = Counter()
        for stack, count in self.stacks.items():
            named = (frame for frame in reversed(stack) if frame == ASLEEP or not frame.startswith("["))
            own[next(named, stack[-1])] += count
        total = own.total()
        return {function: count / total for function, count in own.most_common()}


def independence(sequence: Sequence[Hashable]) -> float:
    """How often a sample differs from the last, against how often it would in a shuffled order.

    A sampler that goes by the clock finds a process that waits for a core in one place, many times over.
    """
    changes = sum(before != after for before, after in pairwise(sequence))
    expected = len(sequence) - sum(count**2 for count in Counter(sequence).values()) / max(1, len(sequence))
    return min(1.0, (changes + 1) / (expected + 1))


def steady(sequence: Sequence[str], calls: int) -> bool:
    """Whether the hottest functions' shares vary no more than by chance from one part to the next.

    They vary more when calls keep step with the sampler's timer, which then dwells on one place at a time.
    """
    size = len(sequence) // PARTS
    if not size or calls < PARTS * CALLS_A_PART:
        return True
    parts = [Counter(sequence[at * size : (at + 1) * size]) for at in range(PARTS)]
    means = {name: count / PARTS for name, count in sum(parts, Counter[str]()).most_common(FUNCTIONS_TESTED)}
    chi_square = sum((part[name] - mean) ** 2 / mean for part in parts for name, mean in means.items())
    return chi_square <= MAX_DISPERSION * (PARTS - 1) * max(1, len(means) - 1)


def under_root(frames: Sequence[str], root: str) -> list[str]:
    """The benchmark, then what it called. The loop and the driver above it are left out."""
    loop = max((at for at, frame in enumerate(frames) if LOOP in frame), default=-1)
    called = frames[loop + 1 :]
    # Unless it was inlined, the benchmark is the loop's callee, perhaps with a module, arguments or a file.
    own = bool(called) and called[0].partition("(")[0].strip().rpartition("::")[2] == root
    return [root, *called[own:]]


def hottest(hits: Mapping[Place, Counter[int]]) -> list[tuple[Place, Counter[int]]]:
    return sorted(hits.items(), key=lambda each: -each[1].total())[:MAX_HOT_FUNCTIONS]


def hot_code(function: str, lines: Sequence[tuple[int, str]]) -> HotCode:
    """Of a long function, the part around its hottest line."""
    peak = max(range(len(lines)), key=lambda at: lines[at][0], default=0)
    start = max(0, min(peak - MAX_HOT_LINES // 2, len(lines) - MAX_HOT_LINES))
    shown = lines[start : start + MAX_HOT_LINES]
    return HotCode(function=function, lines=tuple((count, text[:300]) for count, text in shown))
