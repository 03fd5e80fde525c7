"""pyperf's JSON. Each run is a process; calibration runs and warm-ups have no values."""

from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series


def recognises(document: Document) -> bool:
    benchmarks = document.json["benchmarks"] if document.has("benchmarks", "version") else None
    return isinstance(benchmarks, list) and all("runs" in entry for entry in benchmarks)


def read(document: Document) -> list[Series]:
    common = document.json.get("metadata", {})
    return merge((_series(entry, common) for entry in document.json["benchmarks"]), one_process=False)


def _series(entry: Any, common: Any) -> Series:
    metadata = common | entry.get("metadata", {})
    unit = metadata.get("unit", "second")
    runs = [run.get("values", ()) for run in entry["runs"]]
    return series(metadata["name"], {}, "" if unit == "integer" else unit, runs)


FORMAT = Format("pyperf", recognises, read)
