"""JMH's JSON. Each fork is a process."""

from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series
from workers.model.results import Memory

_METRICS = {"thrpt": "throughput", "avgt": "time", "sample": "sampled time", "ss": "single-shot time"}


def read(document: Document) -> list[Series]:
    several_counts = len({entry.get("threads") for entry in document.json}) > 1
    return merge((_series(entry, several_counts) for entry in document.json), one_process=True)


def _series(entry: Any, show_threads: bool) -> Series:
    params, primary = entry.get("params") or {}, entry["primaryMetric"]
    # Older releases start the profiler's names with a middle dot.
    secondary = {name.lstrip("·"): found for name, found in (entry.get("secondaryMetrics") or {}).items()}
    allocated = secondary.get("gc.alloc.rate.norm", {}).get("score")
    return series(
        entry["benchmark"],
        params | {"threads": entry["threads"]} if show_threads else params,
        primary["scoreUnit"],
        _forks(primary),
        identity=repr((entry["benchmark"], sorted(params.items()), entry.get("threads"))),
        metric=_METRICS.get(entry["mode"], entry["mode"]),
        memory=Memory(allocated_bytes=allocated) if isinstance(allocated, int | float) else None,
    )


def _forks(metric: Any) -> Any:
    if histograms := metric.get("rawDataHistogram"):
        return [[_mean(iteration) for iteration in fork if iteration] for fork in histograms]
    return metric.get("rawData") or [[metric["score"]]]


def _mean(histogram: list[list[float]]) -> float:
    return sum(value * count for value, count in histogram) / sum(count for _, count in histogram)


FORMAT = Format("jmh", lambda document: document.has("benchmark", "primaryMetric"), read)
