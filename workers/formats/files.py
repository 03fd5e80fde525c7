"""Results on disk: one file, or a folder in which each file is a run of its own."""

from pathlib import Path

from workers.formats.registry import MAX_BYTES, read
from workers.formats.series import FormatError, Series, merge

MAX_FILES = 100_000
# What asv keeps beside its results.
_NOT_RESULTS = ("benchmarks.json", "machine.json")


def read_path(path: Path, format_name: str | None = None, *, within: Path | None = None) -> list[Series]:
    """For files that PR code wrote, give `within`: only regular files inside that folder are then read."""
    files = _result_files(path) if path.is_dir() else [path]
    # A dict, so that a second export or a copy of one run does not pass for another run.
    runs: dict[object, list[Series]] = {}
    size = 0
    for file in files:
        data = _bytes(file, within)
        if (size := size + len(data)) > MAX_BYTES:
            raise FormatError(f"Cannot read {_name(path, within)}: it is larger than {MAX_BYTES >> 20} MB.")

        def neighbour(relative: str, folder: Path = file.parent) -> bytes | None:
            return _bytes(folder / relative, within) if (folder / relative).is_file() else None

        found = read(data, _name(file, within), format_name, neighbour)
        runs[tuple((item.key, item.processes) for item in found)] = found
    return merge((item for run in runs.values() for item in run), one_process=False)


def _result_files(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*") if file.is_file() and not file.name.startswith("."))
    if len(files) > MAX_FILES:
        raise FormatError(f"Cannot read {folder.name}: it holds more than {MAX_FILES:,} files.")
    # Criterion keeps earlier runs beside "new"; other tools put tables and logs beside their JSON.
    chosen = (
        [file for file in files if file.match("new/benchmark.json")]
        or [file for file in files if file.suffix == ".json" and file.name not in _NOT_RESULTS]
        or files
    )
    if not chosen:
        raise FormatError(f"Cannot read {folder.name}: the folder is empty.")
    return chosen


def _bytes(file: Path, within: Path | None) -> bytes:
    try:
        if (
            within
            and file.exists()
            and not (file.is_file() and file.resolve().is_relative_to(within.resolve()))
        ):
            raise FormatError(f"Cannot read {_name(file, within)}: it is a link or not a regular file.")
        with file.open("rb") as stream:
            return stream.read(min(file.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)
    except OSError as error:
        raise FormatError(f"Cannot read {_name(file, within)}: {error.strerror}.") from error


def _name(path: Path, within: Path | None) -> str:
    return str(path.relative_to(within) if within and path.is_relative_to(within) else path)
