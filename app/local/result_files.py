"""Results from the files that `benchbot report` is given."""

from pathlib import Path

from templates.markdown import printable
from workers.formats.files import read_path
from workers.formats.series import FormatError
from workers.measure.imported import Side, compare_files
from workers.model.results import Results
from workers.model.spec import Options


def compare_paths(paths: list[Path], options: Options) -> Results:
    sides = [Side(name, read_path(path)) for name, path in zip(_names(paths), paths, strict=True)]
    for path, side in zip(paths, sides, strict=True):
        if not any(item.processes for item in side.series):
            first = "".join(f" ({item.name} {item.problem})" for item in side.series[:1])
            raise FormatError(f"Cannot report on {path}: it holds no measurements{first}.")
    if len(sides) == 2 and not {item.name for item in sides[0].series} & {
        item.name for item in sides[1].series
    }:
        first, second = (
            f"{path} has {side.series[0].name[:80]}" for path, side in zip(paths, sides, strict=True)
        )
        raise FormatError(f"The files have no benchmark in common: {first}, and {second}.")
    return compare_files(sides, options)


def _names(paths: list[Path]) -> list[str]:
    """The first part of the paths, from the end, that tells them apart."""
    for parts in zip(
        *([path.resolve().stem, *reversed(path.resolve().parts)] for path in paths), strict=False
    ):
        if len(set(parts)) == len(paths):
            return [printable(part) for part in parts]
    return ["Main", "PR"]
