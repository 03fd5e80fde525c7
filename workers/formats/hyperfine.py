"""hyperfine's JSON. Every run is a process."""

import re
from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series
from workers.model.results import Memory


def recognises(document: Document) -> bool:
    results = document.json["results"] if document.has("results") else None
    return isinstance(results, list) and all("command" in entry for entry in results)


def read(document: Document) -> list[Series]:
    return merge(map(_series, document.json["results"]), one_process=False)


def _series(entry: Any) -> Series:
    command, params = entry["command"], entry.get("parameters") or {}
    failures = [code for code in entry.get("exit_codes") or () if code != 0]
    peak = max(entry.get("memory_usage_byte") or (), default=None)
    return series(
        _template(command, params),
        params,
        "s",
        [[time] for time in entry.get("times") or [entry["mean"]]],
        own_name=command,
        identity=repr((command, sorted(params.items()))),
        problem=f"failed: exit status {failures[0] or 'unknown'}" if failures else None,
        memory=Memory(peak_bytes=peak) if peak else None,
    )


def _template(command: str, params: dict[str, str]) -> str:
    """The command with its placeholders back, so that the rows of a scan share a name."""
    for axis, value in params.items():
        if value:
            edge = r"[\d.]" if value[0].isdigit() else r"\w"
            # Where the value occurs twice, the last is the likelier placeholder.
            places = list(re.finditer(rf"(?<!{edge}){re.escape(value)}(?!\d)", command))
            if places:
                command = f"{command[: places[-1].start()]}{{{axis}}}{command[places[-1].end() :]}"
    return command


FORMAT = Format("hyperfine", recognises, read)
