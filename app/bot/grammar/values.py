"""Reading the values that follow a flag."""

import re
from collections.abc import Callable, Sequence

from app.bot.grammar.options import MAX_ATTEMPTS, MAX_BUDGET_SECONDS

_NUMBER = re.compile(r"(\d+,\d{1,2}|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?) ?([a-z%]*)[.,;]?", re.ASCII)
_VARIABLE = re.compile(r"(?:(base|main|pr|head):(?=\w+[:=]))?([A-Z_]\w*)[:=](.*)", re.ASCII | re.I | re.S)
SECONDS = {"": 1, "s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1} | dict.fromkeys(
    ("m", "min", "mins", "minute", "minutes"), 60
)


class BadValueError(Exception):
    """`cause` follows the flag in a sentence. `fix` is better values, or "" to drop the flag."""

    def __init__(self, cause: str, fix: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.fix = fix


def items(words: Sequence[str]) -> list[str]:
    return [item for word in words for item in re.split(r"[,;\s]+", word) if item]


def is_versus(word: str) -> bool:
    return word.lower() in ("vs", "vs.", "versus")


def variables(words: Sequence[str]) -> list[dict[str, str]]:
    """The shared variables, then each side's own."""
    sided = any(map(is_versus, words))
    groups: list[dict[str, str]] = [{}, {}] if sided else [{}]
    current = groups[-1]
    for position, word in enumerate(words, 1):
        if is_versus(word):
            groups.append(current := {})
            continue
        found = _VARIABLE.fullmatch(word if position == len(words) else word.removesuffix(","))
        if not found:
            raise BadValueError(f"takes NAME:VALUE or NAME=VALUE, not {word!r}")
        side, name, value = found.groups()
        if side:
            groups += [{} for _ in range(3 - len(groups))]
        group = groups[1 if side.lower() in ("base", "main") else 2] if side else current
        if group.setdefault(name, value) != value:
            raise BadValueError(f"sets {name} twice", f"{name}:{group[name]} vs {name}:{value}")
    return groups


def _number(what: str, low: float, high: float, units: dict[str, float]) -> Callable[[Sequence[str]], float]:
    def read(words: Sequence[str]) -> float:
        text = " ".join(words)
        cause = f"takes {what} from {low:g} to {high:g}, not {text!r}"
        found = _NUMBER.fullmatch(text.lower())
        if not found or found[2] not in units:
            raise BadValueError(cause)
        number = float(found[1].replace(",", ".")) * units[found[2]]
        if not low <= number <= high:
            raise BadValueError(cause, f"{min(max(number, low), high):g}")
        return number

    return read


def _attempts(words: Sequence[str]) -> int:
    number = _number("a whole number", 1, MAX_ATTEMPTS, {"": 1})(words)
    if number != int(number):
        raise BadValueError(f"takes a whole number, not {words[0]!r}", str(round(number)))
    return int(number)


def _names(what: str, pattern: str, words: Sequence[str]) -> tuple[str, ...]:
    for name in words:
        if not re.fullmatch(pattern, name, re.ASCII):
            raise BadValueError(f"takes {what}, not {name!r}")
    return tuple(words)


def _layout(words: Sequence[str]) -> bool:
    choice = words[0].lower().rstrip(".,;")
    if choice not in ("on", "off"):
        raise BadValueError(f"takes on or off, not {words[0]!r}")
    return choice == "on"


def _ratio(words: Sequence[str]) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([^=:]+)[=:](.+)", words[0])):
        raise BadValueError(f"takes a parameter and its baseline value, not {words[0]!r}")
    return found[1], found[2]


def _patterns(words: Sequence[str]) -> tuple[str, ...]:
    """A comma within a word may belong to a benchmark's arguments, so only one between words separates."""
    return tuple(filter(None, (word.removesuffix(",") for word in words)))


READERS: dict[str, Callable[[Sequence[str]], object]] = {
    "suite": lambda words: words[0].rstrip(".,;"),
    "filters": _patterns,
    "controls": lambda words: tuple(
        name for word in words for name in re.split(r",(?![^(\[]*[)\]])", word) if name
    ),
    "ratio": _ratio,
    "threshold_percent": _number("a percentage", 0.01, 100, {"": 1, "%": 1}),
    "budget_seconds": _number("seconds", 0.1, MAX_BUDGET_SECONDS, dict(SECONDS)),
    "tolerance": _number("a fraction", 0, 1, {"": 1, "%": 0.01}),
    "attempts": _attempts,
    "layout": _layout,
    "perf_events": lambda words: _names("names of perf events", r"\w[\w.:/=-]{0,79}", items(words)),
    "runtimes": lambda words: _names(
        "names of runtimes", r"\w[\w.+-]{0,39}", [name.lower().rstrip(".") for name in items(words)]
    ),
}
