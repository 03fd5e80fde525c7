"""The output of `go test -bench`, plain or -json. -count repeats share a process; appended runs do not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workers.formats.document import Document, Format
from workers.formats.series import Series, merge, series

_SIGN = re.compile(
    r"^(goos: \w|Benchmark\S*[ \t]+\d+[ \t]+\S+ \S|--- (FAIL|SKIP): Benchmark|ok  \t)", re.MULTILINE
)
_NAME = re.compile(r"Benchmark(?![a-z])\S*")
_STOPPED = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*)")
_DIRECTION = re.compile(r"Unit (\S+) .*\bbetter=(higher|lower)")
_PROCESS_EDGE = re.compile(r"goos: |PASS$|FAIL\b|ok\s")
_PROCS = re.compile(r"-\d+$")
_STANDARD_UNITS = ("ns/op", "sec/op", "MB/s", "B/op", "allocs/op")


@dataclass
class _Benchmark:
    package: str
    name: str
    problem: str | None = None
    # By unit, then by process.
    samples: dict[str, dict[int, list[float]]] = field(default_factory=dict)


def recognises(document: Document) -> bool:
    return document.has("Action") if document.is_json else bool(_SIGN.search(document.text))


def read(document: Document) -> list[Series]:
    text = document.text
    if document.is_json:
        events = sorted(document.json, key=lambda event: event.get("Package", ""))
        text = "".join(event.get("Output", "") for event in events)
    benchmarks = _parse(text)
    suffixes = {_suffix(found.name) for found in benchmarks if found.samples}
    # The -8 after a name is GOMAXPROCS, unless that is 1 and the name just ends so. If all agree, it goes.
    shared = suffixes.pop() if len(suffixes) == 1 else ""
    several_packages = len({found.package for found in benchmarks}) > 1
    better = {unit[1]: unit[2] for line in text.splitlines() if (unit := _DIRECTION.match(line))}
    return merge(
        (item for found in benchmarks for item in _series(found, shared, several_packages, better)),
        one_process=False,
    )


def _parse(text: str) -> list[_Benchmark]:
    benchmarks: dict[tuple[str, str], _Benchmark] = {}
    package, name, process = "", "", 0
    units: list[str] = []
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        fields = line.split()
        named = bool(fields and _NAME.fullmatch(fields[0]))
        if named:
            name = fields.pop(0)
        # A benchmark that prints pushes its result on to a later line.
        measured = _measurements(fields) if name else {}
        if not named and "ns/op" not in measured:
            measured = {}
        if number == len(lines) and not text.endswith("\n") and _is_cut(line, list(measured), units):
            raise ValueError(f"it is cut short in line {number}")
        if stopped := _STOPPED.search(line):
            found = benchmarks.setdefault((package, stopped[2]), _Benchmark(package, stopped[2]))
            found.problem = "failed" if stopped[1] == "FAIL" else "skipped"
        elif line.startswith("panic: ") and name:
            found = benchmarks.setdefault((package, name), _Benchmark(package, name))
            found.problem = f"failed: {line}"
        elif line.startswith("pkg: "):
            package = line.removeprefix("pkg: ").strip()
        elif _PROCESS_EDGE.match(line):
            process, name = process + 1, ""
        elif measured:
            found = benchmarks.setdefault((package, name), _Benchmark(package, name))
            for unit, value in measured.items():
                found.samples.setdefault(unit, {}).setdefault(process, []).append(value)
            name, units = "", list(measured)
    # A parent fails along with its sub-benchmark, and is no benchmark itself.
    parents = {(package, name[:at]) for package, name in benchmarks for at in _slashes(name)}
    return [found for key, found in benchmarks.items() if found.samples or key not in parents]


def _is_cut(line: str, units: list[str], earlier_units: list[str]) -> bool:
    """Whether a last line with no newline is only the start of a result."""
    if not "Benchmark".startswith(line[: len("Benchmark")]):
        return False
    fewer = len(units) < len(earlier_units) and units == earlier_units[: len(units)]
    return not units or fewer or units[-1] not in (*earlier_units, *_STANDARD_UNITS)


def _slashes(name: str) -> list[int]:
    return [slash.start() for slash in re.finditer("/", name[:1000])]


def _measurements(fields: list[str]) -> dict[str, float]:
    """From the iteration count and the pairs of value and unit that follow it."""
    try:
        int(fields[0])
        return dict(zip(fields[2::2], map(float, fields[1::2]), strict=True))
    except (ValueError, IndexError):
        return {}


def _suffix(name: str) -> str:
    return found[0] if (found := _PROCS.search(name)) else ""


def _series(
    found: _Benchmark, shared: str, several_packages: bool, better: dict[str, str]
) -> Iterator[Series]:
    own_name = found.name.removesuffix(shared)
    first, *parts = own_name.split("/")
    name = "/".join([first, *(part for part in parts if "=" not in part)])
    params = dict(part.split("=", 1) for part in parts if "=" in part)
    if several_packages:
        params = {"pkg": found.package} | params
    names = {"own_name": own_name, "identity": f"{found.package} {own_name}{shared}"}
    if found.problem:
        yield series(name, params, "ns", problem=found.problem, **names)
        return
    for unit, processes in found.samples.items():
        # A custom metric in "ms" is not the benchmark's time.
        custom = {} if unit in _STANDARD_UNITS else {"metric": unit}
        item = series(name, params, unit, processes.values(), **names, **custom)
        yield (
            item.model_copy(update={"higher_is_better": better[unit] == "higher"}) if unit in better else item
        )


FORMAT = Format("go", recognises, read)
