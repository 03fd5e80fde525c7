"""`benchbot report`."""

import gc
import os.path
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.server_settings import refuse

if TYPE_CHECKING:
    from workers.model.results import Results
    from workers.model.spec import Options

# The other comment flags steer a measurement, and the files are already measured.
_HONOURED = {"filters", "controls", "ratio", "threshold_percent", "without_effect"}


def report(
    context: typer.Context,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-out", file_okay=False, help="Where results.json and the reports go."),
    ] = None,
) -> None:
    """Report on result files that other tools wrote.

    Give FILE [FILE], the baseline first. A folder stands for several runs of one side.
    Takes the comment flags --filter, -threshold, -control and -ratio.
    """
    from rich.console import Console

    from templates.markdown import printable
    from templates.report import write_reports
    from templates.terminal import print_report
    from workers.formats.series import FormatError
    from workers.model.errors import JobError
    from workers.model.results import RESULTS_FILE

    paths, flags = _split(context.args)
    if not 1 <= len(paths) <= 2:
        context.fail("Give one result file or two, the baseline first. For more runs, give a folder a side.")
    options = _options(context, flags)
    if out and (clash := [path for path in paths if _same(path, out) or _same(path, out / RESULTS_FILE)]):
        context.fail(f"--out would write {RESULTS_FILE} over or into {clash[0]}. Choose another folder.")
    # Nothing here is garbage, and looking for some takes a quarter of a large report's time.
    gc.disable()
    context.call_on_close(gc.enable)
    try:
        results = _compare(paths, options)
        if out:
            write_reports(results, out)
            (out / RESULTS_FILE).write_text(results.model_dump_json(), encoding="utf-8")
    except (FormatError, JobError, OSError) as error:
        refuse(printable(str(error)))
    print_report(results, Console())


def _same(first: Path, second: Path) -> bool:
    return first.resolve() == second.resolve()


def _split(arguments: list[str]) -> tuple[list[Path], list[str]]:
    """Files come first. After the flags, a word is a file if it exists and is no flag's value."""
    files = list(takewhile(lambda word: not word.startswith("-"), arguments))
    flags = arguments[len(files) :]
    trailing: list[str] = []
    while len(flags) > 1 and not flags[-2].startswith("-") and os.path.lexists(flags[-1]):
        trailing.insert(0, flags.pop())
    return [Path(word) for word in files + trailing], flags


def _options(context: typer.Context, flags: list[str]) -> "Options":
    from app.bot.grammar.options import OPTIONS
    from app.bot.grammar.parser import parse_arguments

    command = parse_arguments(flags, prefix="")
    if command.errors:
        context.fail(" ".join(error.cause for error in command.errors))
    given = {*command.model_dump(exclude_defaults=True), *command.options.model_dump(exclude_defaults=True)}
    unused = [option.flag for option in OPTIONS if option.field in given - _HONOURED - {"targets"}]
    if command.targets:
        context.fail(f"There is no option -{command.targets[0]}.")
    if unused or command.action != "run":
        context.fail(
            f"{', '.join(unused) or command.action} has no meaning for files that are already measured."
        )
    return command.options


def _compare(paths: list[Path], options: "Options") -> "Results":
    from workers.formats.files import read_path
    from workers.formats.series import FormatError
    from workers.measure.imported import Side, compare_files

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
    from templates.markdown import printable

    for parts in zip(
        *([path.resolve().stem, *reversed(path.resolve().parts)] for path in paths), strict=False
    ):
        if len(set(parts)) == len(paths):
            return [printable(part) for part in parts]
    return ["Main", "PR"]
