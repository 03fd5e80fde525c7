"""Google Benchmark's JSON. Repetitions share one process."""

import re
from collections.abc import Iterator
from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, problem, series
from workers.formats.units import parse_unit

_RATES = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_AGGREGATE = re.compile(r"_(mean|median|stddev|cv|BigO|RMS)$")
# Parts of a name that say how it was measured, not what.
_SETTING = re.compile(r"(min_time|min_warmup_time|iterations|repeats):.*|(real|manual|process)_time")
_NAMED = re.compile(r"(\w+):(-?\d+)")


def read(document: Document) -> list[Series]:
    entries = document.json["benchmarks"]
    measured = {_run_name(entry) for entry in entries if _aggregate(entry) is None}
    # Aggregates are not samples. The mean stands in only where the repetitions were left out.
    kept = [
        entry
        for entry in entries
        if _aggregate(entry) is None or (_aggregate(entry) == "mean" and _run_name(entry) not in measured)
    ]
    return merge((found for entry in kept for found in _series(entry)), one_process=True)


def _aggregate(entry: Any) -> str | None:
    if "run_type" in entry:
        return entry["aggregate_name"] if entry["run_type"] == "aggregate" else None
    suffix = _AGGREGATE.search(entry["name"])
    return suffix[1] if suffix else None


def _run_name(entry: Any) -> str:
    return str(entry.get("run_name") or _AGGREGATE.sub("", entry["name"]))


def _series(entry: Any) -> Iterator[Series]:
    own_name = _run_name(entry)
    name, params = _split(own_name)
    names = {"own_name": own_name, "identity": own_name}
    if entry.get("error_occurred"):
        yield series(name, params, "ns", problem=problem("failed", entry.get("error_message")), **names)
    elif entry.get("skipped"):
        yield series(name, params, "ns", problem=problem("skipped", entry.get("skip_message")), **names)
    else:
        yield series(name, params, entry["time_unit"], [[entry["real_time"]]], **names, **_details(entry))
        for field, unit in _RATES.items():
            if field in entry:
                yield series(name, params, unit, [[entry[field]]], **names)


def _details(entry: Any) -> dict[str, object]:
    # A manual time, such as a GPU's, has nothing to do with either clock.
    if _aggregate(entry) or "manual_time" in entry["name"] or "cpu_time" not in entry:
        return {}
    cpu = entry["cpu_time"] * parse_unit(entry["time_unit"]).factor
    return {"cpu": (cpu,), "calls": entry.get("iterations")}


def _split(own_name: str) -> tuple[str, dict[str, str]]:
    """BM_copy/small/64/threads:2 is BM_copy/small with arg=64 and threads=2."""
    first, *parts = own_name.split("/")
    name, params, position = [first], {}, 0
    for part in parts:
        if _SETTING.fullmatch(part):
            if not part[-1].isdigit():
                name.append(part)
        elif named := _NAMED.fullmatch(part):
            params[named[1]] = named[2]
        elif part.removeprefix("-").isdecimal():
            position += 1
            params["arg" if position == 1 else f"arg{position}"] = part
        else:
            name.append(part)
    return "/".join(name), params


FORMAT = Format("google-benchmark", lambda document: document.has("context", "benchmarks"), read)
