"""How measurements, ratios and parameter values are written and ordered."""

import math
import re

_SCALES = {
    "ns": ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1.0, "ns")),
    # Powers of 1024, as BenchmarkDotNet counts them.
    "B": ((2.0**30, "GB"), (2.0**20, "MB"), (2.0**10, "KB"), (1.0, "B")),
    "B/s": ((1e9, "GB/s"), (1e6, "MB/s"), (1e3, "kB/s"), (1.0, "B/s")),
}
_POWER = re.compile(r"2\^(\d{1,3})(?: = \d+)?")
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?) ?(?:([kmg])i?b?|b)?", re.IGNORECASE)
_WHOLE = re.compile(r"([1-9]\d{0,39})(?:\.0+)?")
_SMALLEST_POWER_SHOWN = 1024
_LONGEST_NUMBER = 40


def scale(size: float, unit: str) -> tuple[float, str]:
    """The divisor and the unit that suit a measurement of this size."""
    steps = _SCALES.get(unit) or ((1e9, f"G {unit}"), (1e6, f"M {unit}"), (1.0, unit))
    return next((step for step in steps if abs(size) >= step[0]), steps[-1])


def measurement(value: float, unit: str, error: float | None = None, like: float | None = None) -> str:
    """`like` picks the unit and the decimals, so that the values of one line share theirs."""
    divisor, name = scale(value if like is None else like, unit)
    value /= divisor
    if value and not 1e-4 <= abs(value) < 1e9:
        return f"{value:.3e} {name}".rstrip()
    places = _places(like / divisor if like else value, 3 if unit == "B" else 4)
    if not error and divisor == 1 and unit != "ns" and value == round(value):
        places = 0
    spread = f" ± {_round_up(error / divisor, places):,.{places}f}" if error else ""
    return f"{value:,.{places}f}{spread} {name}".rstrip()


def ratio(value: float) -> str:
    return f"{value:.{_ratio_places(value)}f}" if 1e-4 <= value < 1e6 else f"{value:.2g}"


def interval(low: float, high: float) -> str:
    """Rounded outwards, so that it never looks narrower than it is, but not on to a 1 that it excludes."""
    if not 1e-4 <= low <= high < 1e6:
        return f"{low:.2g}–{high:.2g}"
    places = max(_ratio_places(low), _ratio_places(high), 3 if high - low < 0.03 else 2)
    gap = max(low - 1, 1 - high)
    if gap > 0:
        places = max(places, _places(gap, 1))
    return f"{-_round_up(-low, places):.{places}f}–{_round_up(high, places):.{places}f}"


def percent(fraction: float) -> str:
    """Rounded up, because these are bounds."""
    places = min(_places(100 * fraction, 2), 2)
    return f"{_round_up(100 * fraction, places):g}%"


def parameter(value: str) -> str:
    if power := _POWER.fullmatch(value):
        return f"2^{power[1]}"
    if whole := _WHOLE.fullmatch(value):
        number = int(whole[1])
        if number >= _SMALLEST_POWER_SHOWN and number.bit_count() == 1:
            return f"2^{number.bit_length() - 1}"
    return value


def natural(value: str) -> tuple[int, float, str, str]:
    """A sort key: numbers and sizes by value, then text in which I8 comes before I16."""
    if power := _POWER.fullmatch(value):
        return 0, 2.0 ** int(power[1]), "", value
    if len(value) < _LONGEST_NUMBER and (quantity := _QUANTITY.fullmatch(value)):
        return 0, float(quantity[1]) * 1024 ** " kmg".index((quantity[2] or " ").casefold()), "", value
    return 1, 0.0, re.sub(r"\d+", lambda digits: digits[0].zfill(20), value.casefold()), value


def _ratio_places(value: float) -> int:
    return 3 if abs(value - 1) < 0.02 else max(2, _places(value, 2))


def _places(value: float, digits: int) -> int:
    return min(max(0, digits - 1 - math.floor(math.log10(abs(value)))), 8) if 0 < abs(value) < math.inf else 0


def _round_up(value: float, places: int) -> float:
    return float(math.ceil(round(value * 10**places, 6)) / 10**places) if abs(value) < 1e15 else value
