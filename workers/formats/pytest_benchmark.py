"""pytest-benchmark's JSON. A file is one process."""

from typing import Any

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series

_LONGEST_PARAMETER = 60


def read(document: Document) -> list[Series]:
    return merge(map(_series, document.json["benchmarks"]), one_process=True)


def _series(entry: Any) -> Series:
    own_name, stats = entry["fullname"], entry["stats"]
    params = entry.get("params") or {}
    # An object is saved with its address, which differs between runs. pytest's id for it does not.
    if not all(map(_is_plain, params.values())):
        params = {"id": entry["param"]}
    name = own_name.removesuffix(f"[{entry.get('param')}]") if params else own_name
    # A saved run has no samples unless asked for them.
    samples = stats["data"] if len(stats.get("data", ())) == stats["rounds"] else [stats["mean"]]
    return series(name, params, "s", [samples], own_name=own_name, identity=own_name)


def _is_plain(value: object) -> bool:
    spelled = str(value)
    return len(spelled) <= _LONGEST_PARAMETER and "UNSERIALIZABLE[" not in spelled


FORMAT = Format("pytest-benchmark", lambda document: document.has("machine_info", "benchmarks"), read)
