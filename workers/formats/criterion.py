"""Criterion's result folders, its console output, and cargo-criterion's messages. A run is one process."""

import re
from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SIGN = re.compile(r"\btime: {1,9}\[")
# The lower bound, the estimate and the upper bound.
_TIMES = re.compile(r"[\d.]+ \w+ ([\d.]+) (\w+) [\d.]+ \w+\]")


def recognises(document: Document) -> bool:
    if not document.is_json:
        return bool(_SIGN.search(_COLOUR.sub("", document.text)))
    shapes = (("group_id", "full_id"), ("iters", "times"), ("mean", "median_abs_dev"), ("reason",))
    return any(document.has(*fields) for fields in shapes)


def read(document: Document) -> list[Series]:
    if not document.is_json:
        return _console(document.text)
    if document.has("reason"):
        messages = document.json if isinstance(document.json, list) else [document.json]
        complete = [message for message in messages if message["reason"] == "benchmark-complete"]
        found = [
            _series(
                message["id"],
                message["unit"],
                _per_call(message["measured_values"], message["iteration_count"]),
            )
            for message in complete
        ]
        return merge(found, one_process=True)
    benchmark, sample = _beside(document, "benchmark.json"), _beside(document, "sample.json")
    return [_series(benchmark["full_id"], "ns", _per_call(sample["times"], sample["iters"]))]


def _beside(document: Document, name: str) -> Any:
    if found := document.beside(name):
        try:
            return found.json
        except ValueError as error:
            raise ValueError(f"in {name} beside it, {error}") from error
    raise ValueError(f"it is part of a Criterion result, and {name} is not beside it")


def _per_call(totals: list[float], counts: list[float]) -> list[float]:
    return [total / count for total, count in zip(totals, counts, strict=True)]


def _console(text: str) -> list[Series]:
    found = []
    previous = ""
    running = False
    for number, line in enumerate(_COLOUR.sub("", text).splitlines(), 1):
        sign = _SIGN.search(line)
        if sign and not line[sign.end() :].startswith(("+", "-", "−")):
            times = _TIMES.match(line, sign.end())
            if not times:
                raise ValueError(f"line {number} is cut short")
            # A long name has a line of its own.
            found.append(_series(line[: sign.start()].strip() or previous, times[2], [float(times[1])]))
        running = not sign and (running or line.startswith("Benchmarking "))
        previous = line.strip()
    if running:
        raise ValueError("it is cut short: the last benchmark has no time")
    return merge(found, one_process=True)


def _series(full_id: str, unit: str, samples: list[float]) -> Series:
    """In group/function/1024 the number is a parameter. Every form of output has only this id in common."""
    name, _, last = full_id.rpartition("/")
    params = {"input": last} if name and last[:1].isdigit() else {}
    return series(name if params else full_id, params, unit, [samples], own_name=full_id)


FORMAT = Format("criterion", recognises, read)
