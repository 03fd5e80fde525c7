"""asv's result files, versions 1 and 2. They do not tell processes apart, so a file counts as one."""

import math
import re
from collections.abc import Iterator
from itertools import chain, product, repeat
from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, series

# Without benchmarks.json, the start of a name tells the unit.
_KIND = re.compile(r"(?:^|\.)(time|mem|peakmem)(?:raw)?(?:_|(?-i:[A-Z]))[^.]*$", re.IGNORECASE)
_UNITS = {"time": "seconds", "mem": "bytes", "peakmem": "bytes"}


def read(document: Document) -> list[Series]:
    index = document.beside("benchmarks.json") or document.beside("../benchmarks.json")
    described = index.json if index else {}
    columns = document.json.get("result_columns")
    found: list[Series] = []
    for name, entry in document.json["results"].items():
        if columns and isinstance(entry, list):
            entry = dict(zip(columns, entry, strict=False))
        found += _series(
            name, entry if isinstance(entry, dict) else {"result": entry}, described.get(name, {})
        )
    return found


def _series(name: str, entry: Any, description: Any) -> Iterator[Series]:
    kind = _KIND.search(name[-300:])
    unit = description.get("unit") or (_UNITS[kind[1].lower()] if kind else "")
    grid = entry.get("params") or []
    axes = description.get("param_names") or []
    if len(axes) != len(grid):
        axes = [f"param{number}" for number in range(1, len(grid) + 1)]
    results = entry["result"]
    if results is None:
        grid, axes = [], []
    if not isinstance(results, list):
        results = [results]
    samples = chain(entry.get("samples") or (), repeat(None))
    for values, result, recorded in zip(product(*grid), results, samples, strict=False):
        own_name = f"{name}({', '.join(values)})" if values else name
        problem = "failed" if result is None else "skipped" if math.isnan(result) else None
        yield series(
            name,
            {axis: value.strip("'") for axis, value in zip(axes, values, strict=True)},
            "" if unit == "unit" else unit,
            [] if problem else [recorded or [result]],
            own_name=own_name,
            identity=own_name,
            problem=problem,
        )


FORMAT = Format("asv", lambda document: document.has("commit_hash", "results"), read)
