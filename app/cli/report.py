"""`benchbot report`."""

import gc
import os.path
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.bot.grammar.options import OPTIONS
from app.cli.comment_flags import read_flags
from app.cli.refusal import refuse

if TYPE_CHECKING:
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

    from app.local.result_files import compare_paths
    from templates.markdown import printable
    from templates.report import write_reports
    from templates.terminal import print_report
    from workers.formats.series import FormatError
    from workers.model.errors import JobError
    from workers.model.results import RESULTS_FILE

    paths, flags = _split(context.args)
    options = _options(context, flags)
    if not 1 <= len(paths) <= 2:
        context.fail("Give one result file or two, the baseline first. For more runs, give a folder a side.")
    if out and (clash := [path for path in paths if _same(path, out) or _same(path, out / RESULTS_FILE)]):
        context.fail(f"--out would write {RESULTS_FILE} over or into {clash[0]}. Choose another folder.")
    # Nothing here is garbage, and looking for some takes a quarter of a large report's time.
    gc.disable()
    context.call_on_close(gc.enable)
    try:
        results = compare_paths(paths, options)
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
    command = read_flags(context, flags)
    given = {*command.model_dump(exclude_defaults=True), *command.options.model_dump(exclude_defaults=True)}
    if unused := [option.flag for option in OPTIONS if option.field in given - _HONOURED]:
        context.fail(f"{', '.join(unused)} has no meaning for files that are already measured.")
    return command.options
