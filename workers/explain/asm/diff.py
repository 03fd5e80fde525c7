"""Pairs the functions of two arms, and aligns the lines of those that differ."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import zip_longest

from workers.explain.asm.code import Code
from workers.model.explain import CodeChange, CodeDiff

# Aligning takes time in the square of the length.
MAX_LINES = 3000
EXACT_LINES = 600
LINE_LIMIT = 300
_LABEL = re.compile(r"\.L\w+")

Pair = tuple[Code | None, Code | None]


def changed_pairs(base: Iterable[Code], other: Iterable[Code]) -> tuple[int, list[Pair]]:
    """How many functions there are, and those that differ: the largest change first, new and removed last."""
    # Static functions and instances of a generic may share a name. Equal ones cancel out first.
    unmatched: dict[tuple[str, str, str], list[Code]] = defaultdict(list)
    for code in base:
        unmatched[code.file, code.name, code.text].append(code)
    left: dict[tuple[str, str], tuple[list[Code], list[Code]]] = defaultdict(lambda: ([], []))
    equal = 0
    for code in other:
        if twins := unmatched[code.file, code.name, code.text]:
            twins.pop()
            equal += 1
        else:
            left[code.file, code.name][1].append(code)
    for (file, name, _), codes in unmatched.items():
        left[file, name][0].extend(codes)
    pairs: list[Pair] = [pair for sides in left.values() for pair in zip_longest(*sides)]
    return equal + len(pairs), sorted(pairs, key=_rank)


def align(base: Code | None, other: Code | None) -> CodeDiff:
    either = other or base
    assert either
    sizes = {"base": base and base.size, "value": other and other.size}
    change = CodeChange.model_validate({"name": either.name, "file": either.file, **sizes})
    old, new = (
        [line[:LINE_LIMIT] for line in code.text.split("\n")] if code else [] for code in (base, other)
    )
    shortened = max(len(old), len(new)) > MAX_LINES
    if shortened:
        start = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
        old, new = (lines[max(0, start - 10) :][:MAX_LINES] for lines in (old, new))
    # One more branch renumbers every later label, so the numbers play no part in aligning.
    old_keys, new_keys = ([_LABEL.sub(".L", line) for line in lines] for lines in (old, new))
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=len(old) > EXACT_LINES)
    rows: list[tuple[str | None, str | None]] = []
    for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        rows += zip_longest(old[old_start:old_stop], new[new_start:new_stop])
    return CodeDiff(change=change, lines=tuple(_relabel(rows)), shortened=shortened)


def _relabel(rows: list[tuple[str | None, str | None]]) -> list[tuple[str | None, str | None]]:
    """Numbers the labels by their row, so that two that stand side by side get one name."""
    names: tuple[dict[str, str], dict[str, str]] = ({}, {})
    labelled = (row for row in rows if any(line and line.startswith(".L") for line in row))
    for number, row in enumerate(labelled, 1):
        for known, line in zip(names, row, strict=True):
            known[(line or "").removesuffix(":")] = f".L{number}"

    def rename(line: str | None, known: dict[str, str]) -> str | None:
        return line and _LABEL.sub(lambda label: known.get(label[0], label[0]), line)

    return [(rename(old, names[0]), rename(new, names[1])) for old, new in rows]


def _rank(pair: Pair) -> tuple[bool, int, str]:
    before, after = (code.size.instructions if code else 0 for code in pair)
    return None in pair, -abs(after - before), next(code.name for code in pair if code)
