"""BenchmarkDotNet's JSON exports. Each launch is a process."""

import re
from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series
from workers.model.results import Memory

_PARAMETER = re.compile(r"(?:^|&)(\w+)=")
# "Type.Method: Job-ABCDEF(Runtime=.NET 8.0) [N=1]". The letters of a generated job name vary between runs.
_JOB = re.compile(r": (?:Job-[A-Z]{6}\((.*?)\)|(.+?))(?: \[|$)")


def read(document: Document) -> list[Series]:
    entries = document.json["Benchmarks"]
    several_jobs = len({_job(entry) for entry in entries}) > 1
    return merge((_series(entry, several_jobs) for entry in entries), one_process=True)


def _job(entry: Any) -> str:
    job = _JOB.search(entry.get("DisplayInfo", "")[:2000])
    return (job[1] or job[2] or "") if job else ""


def _series(entry: Any, several_jobs: bool) -> Series:
    name = ".".join(filter(None, [entry.get("Namespace"), entry["Type"], entry["Method"]]))
    pieces = _PARAMETER.split(entry.get("Parameters") or "")
    params = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    # Parameters shortens long values, which FullName has whole.
    own_name = entry.get("FullName") or name
    names = {"own_name": own_name, "identity": repr((own_name, params, _job(entry)))}
    if several_jobs:
        params["Job"] = _job(entry)
    if not entry["Statistics"]:
        return series(name, params, "ns", problem="failed", **names)
    return series(name, params, "ns", _launches(entry), memory=_memory(entry.get("Memory")), **names)


def _launches(entry: Any) -> list[list[float]]:
    launches: dict[int, list[float]] = {}
    for found in entry.get("Measurements") or ():
        if (found["IterationMode"], found.get("IterationStage")) == ("Workload", "Result"):
            launches.setdefault(found["LaunchIndex"], []).append(found["Nanoseconds"] / found["Operations"])
    # The brief export does not say which launch a value came from.
    statistics = entry["Statistics"]
    return list(launches.values()) or [statistics.get("OriginalValues") or [statistics["Mean"]]]


def _memory(found: Any) -> Memory | None:
    if not found or not found.get("TotalOperations"):
        return None
    return Memory(
        allocated_bytes=found.get("BytesAllocatedPerOperation"),
        gen0_per_1000=1000 * found["Gen0Collections"] / found["TotalOperations"],
    )


FORMAT = Format("benchmarkdotnet", lambda document: document.has("HostEnvironmentInfo", "Benchmarks"), read)
