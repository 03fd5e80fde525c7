"""Writes what a function returns for each case."""

from __future__ import annotations

import array
import hashlib
import os
import struct
import sys
from collections import deque
from types import CoroutineType
from typing import Any

from .loading import arguments_of, axes_of, load_snippet
from .serving import CHANNEL

# Longer results are cut short and end with a digest of the whole.
LONGEST_TEXT = 1 << 20
LONGEST_ARRAY = 50_000
SHOWN = 200


class UncomparableError(Exception):
    pass


def spell(value: Any) -> str:
    kind = f"{type(value).__module__}.{type(value).__name__}"
    if value is None or isinstance(value, (bool, str, bytes, bytearray, range)):
        return repr(value)
    if isinstance(value, int):
        return int.__repr__(value) if value.bit_length() < 4000 else hex(value)
    if isinstance(value, float):
        return float.__repr__(value) if value == value else f"nan({struct.pack('>d', value).hex()})"
    if isinstance(value, complex):
        return f"complex({spell(value.real)}, {spell(value.imag)})"
    if isinstance(value, tuple):
        return f"({', '.join(map(spell, value))})"
    if isinstance(value, (list, deque, array.array)):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, (set, frozenset)):
        return f"{{{', '.join(sorted(map(spell, value)))}}}"
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{spell(key)}: {spell(item)}' for key, item in value.items()))}}}"
    if kind in ("decimal.Decimal", "fractions.Fraction"):
        return repr(value)
    if isinstance(value, memoryview):
        return repr(value.tobytes())
    if kind.startswith("numpy.") and hasattr(value, "tolist"):
        return spell_numpy(value)
    raise UncomparableError


def spell_numpy(value: Any) -> str:
    if value.size > LONGEST_ARRAY and not value.dtype.hasobject:
        return f"{value.dtype}{list(value.shape)} #{hashlib.sha256(value.tobytes()).hexdigest()[:32]}"
    plain = value.tolist()
    # Extended precision has no Python type, so it stays a NumPy scalar.
    return repr(plain) if type(plain) is type(value) else f"{value.dtype} {spell(plain)}"


def outcome(function: Any, arguments: dict[str, Any]) -> str:
    try:
        result = function(**arguments)
        if isinstance(result, CoroutineType):
            import asyncio

            result = asyncio.run(result)
    except Exception as error:
        return f"!{type(error).__name__}: {str(error)!r}"
    try:
        text = spell(result)
    except (UncomparableError, RecursionError):
        return "?"
    if len(text) > LONGEST_TEXT:
        text = f"{text[:SHOWN]}… #{hashlib.sha256(text.encode()).hexdigest()[:32]}"
    return "=" + text


def main() -> None:
    symbol, first, stop = sys.argv[3:]
    namespace = load_snippet()
    axes = axes_of(namespace, symbol)
    # Line buffering keeps the lines so far when a later case crashes the process.
    with os.fdopen(CHANNEL, "w", buffering=1, encoding="utf-8") as channel:
        for case in range(int(first), int(stop)):
            channel.write(outcome(namespace[symbol], arguments_of(axes, case)) + "\n")
