"""What a unit, as a tool or a person writes it, says about its values."""

import re
from functools import lru_cache
from typing import NamedTuple

_NANOSECONDS = {
    spelling: factor
    for factor, spellings in {
        1e-3: "ps picosecond picoseconds",
        1.0: "ns nsec nanosecond nanoseconds",
        1e3: "us μs usec microsecond microseconds",
        1e6: "ms msec millisecond milliseconds",
        1e9: "s sec secs second seconds",
        60e9: "m min minute minutes",
        3600e9: "h hr hour hours",
    }.items()
    for spelling in spellings.split()
}
_BYTES = re.compile(r"(?:([kKMGT])(i?))?(?:B|[Bb]ytes?)|([kmgt])(i?)b")
_PER = re.compile(r"\s*/\s*|[ _]per[ _]", re.IGNORECASE)
_PER_CALL = ("", "op", "iter", "iteration", "call")
_RATE = re.compile(r"[kmgt]?(hz|ops|iops|flops|bps|fps|qps|rps|tps)")


class Meaning(NamedTuple):
    metric: str
    unit: str
    factor: float = 1.0
    higher_is_better: bool = False


@lru_cache(256)
def parse_unit(written: str) -> Meaning:
    """Lower is better for any unit that is not a rate."""
    unit = written.strip()
    amount, per, *_ = (*_PER.split(unit, maxsplit=1), "")
    # Case folding also turns the micro sign into the Greek letter.
    per = per.casefold()
    size = _BYTES.fullmatch(amount)
    if per in _NANOSECONDS:
        per_second = 1e9 / _NANOSECONDS[per]
        if size:
            return Meaning("throughput", "B/s", _bytes(size, 1000) * per_second, True)
        return Meaning("throughput", f"{amount}/s", per_second, True)
    if per in _PER_CALL and amount.casefold() in _NANOSECONDS and amount not in ("m", "M"):
        return Meaning("time", "ns", _NANOSECONDS[amount.casefold()])
    if per in _PER_CALL and size:
        return Meaning("allocated" if per else "memory", "B", _bytes(size, 1024))
    if _RATE.fullmatch(unit.casefold()):
        return Meaning("throughput", unit, 1.0, True)
    return Meaning(amount or "value", unit)


def _bytes(size: re.Match[str], kilo: int) -> float:
    """`kilo` is what K means without an i: 1024 in sizes, as reports show them, and 1000 in rates."""
    prefix = (size[1] or size[3] or " ").lower()
    return float((1024 if size[2] or size[4] else kilo) ** " kmgt".index(prefix))
