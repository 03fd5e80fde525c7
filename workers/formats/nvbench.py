"""nvbench's JSON, in the 1.0 schema and the one before. A file is one process."""

from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, problem, series

# The first of these that a state has is its time.
_TIMES = (
    "nv/cold/time/gpu/mean",
    "Average GPU Time (Cold)",
    "nv/batch/time/gpu/mean",
    "Average GPU Time (Batch)",
    "nv/cpu_only/time/cpu/mean",
)


def read(document: Document) -> list[Series]:
    found = [
        _series(benchmark, state)
        for benchmark in document.json["benchmarks"] or ()
        for state in _by_key(benchmark["states"], "name").values()
    ]
    return merge(found, one_process=True)


def _by_key(entries: Any, key: str) -> dict[str, Any]:
    """The older schema has objects where the newer has lists."""
    return entries if isinstance(entries, dict) else {entry[key]: entry for entry in entries or ()}


def _series(benchmark: Any, state: Any) -> Series:
    params = {axis: found["value"] for axis, found in _by_key(state["axis_values"], "name").items()}
    identity = repr((benchmark["name"], params, state.get("device")))
    if len(benchmark.get("devices") or ()) > 1:
        params["Device"] = state["device"]
    if state.get("is_skipped"):
        skipped = problem("skipped", state.get("skip_reason"))
        return series(benchmark["name"], params, "s", identity=identity, problem=skipped)
    summaries = _by_key(state["summaries"], "tag")
    times = [
        _by_key(summaries[tag].get("data", summaries[tag]), "name")["value"]["value"]
        for tag in _TIMES
        if tag in summaries
    ]
    return series(benchmark["name"], params, "s", [times[:1]], identity=identity)


FORMAT = Format("nvbench", lambda document: document.has("devices", "benchmarks"), read)
