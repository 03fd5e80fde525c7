"""`benchbot compare`."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from app.bot.grammar.options import OPTIONS
from app.cli.runner import Emulated

# \b keeps the help formatter from joining the lines.
COMMENT_FLAGS = "\b\nComment flags:\n" + "\n".join(
    f"  {option.usage:20} {option.summary}" for option in OPTIONS if option.field != "targets"
)


def compare(
    context: typer.Context,
    repo: Annotated[
        Path | None,
        typer.Option(
            "--repo", "-repo", exists=True, file_okay=False, help="Default: the repository around here."
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--base", "-base", metavar="REF", help="Default: the merge base with the default branch."
        ),
    ] = None,
    head: Annotated[
        list[str] | None,
        typer.Option("--head", "-head", metavar="REF", help="Default: the working tree. Repeatable."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-out", file_okay=False, help="Where the results, reports and logs go."),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="Default: the working tree's .benchbot.toml.")] = None,
    no_repo: Annotated[
        bool, typer.Option("--no-repo", help="Run the snippet alone, with no checkout.")
    ] = False,
    no_sandbox: Annotated[bool, typer.Option("--no-sandbox", help="Do not use bubblewrap.")] = False,
    emulate: Annotated[Emulated | None, typer.Option(help="Cross-compile, and run under qemu.")] = None,
) -> None:
    """Measure your changes against their base, on this machine."""
    from app.bot.grammar.parser import parse_arguments
    from app.bot.grammar.targets import is_well_known
    from app.local.clone import Clone
    from app.local.delivery import output_in
    from app.local.plan import Request, plan_job, split_snippet_file
    from app.local.run import make_data_dir, run_here
    from workers.build.git.mirror import mirror_folder
    from workers.model.errors import JobCancelledError, JobError

    snippet_file, flags = split_snippet_file(context.args)
    command = parse_arguments(flags, prefix="")
    if command.action != "run":
        typer.echo(context.get_help())
        raise typer.Exit(0 if command.action == "help" else 2)
    if command.errors:
        corrected = (command.errors[0].corrected or "").strip()
        _stop([*(error.cause for error in command.errors), corrected and f"Corrected flags: {corrected}"], 2)
    if unknown := [target for target in command.targets if not is_well_known(target)]:
        _stop([f"There is no option -{unknown[0]}. See benchbot compare --help."], 2)
    if command.targets:
        typer.echo("Targets have no effect here: compare measures on this machine.", err=True)
    try:
        clone = None if no_repo else Clone.around((repo or Path()).resolve())
        if repo and not clone:
            _stop([f"{repo} is not in a git repository."], 2)
        data_dir = make_data_dir()
        if clone and not mirror_folder(data_dir, str(clone.root)).exists():
            typer.echo(f"Copying the history of {clone.root}, this first time only.", err=True)
        leave_out = [data_dir, *filter(None, [snippet_file, config])]
        if out:
            out.mkdir(parents=True, exist_ok=True)
            leave_out += output_in(out)
        spec = plan_job(Request(command, snippet_file, config, clone, base, head or (), leave_out), data_dir)
        measured = run_here(spec, data_dir, out, sandbox=not no_sandbox, emulate=emulate and emulate.value)
    except JobError as error:
        _stop([error.message, error.excerpt], 1)
    except OSError as error:
        _stop([str(error)], 1)
    except (JobCancelledError, KeyboardInterrupt):
        _stop(["Stopped."], 130)
    raise typer.Exit(0 if measured else 1)


def _stop(lines: list[str], status: int) -> NoReturn:
    typer.echo("\n".join(filter(None, lines)), err=True)
    raise typer.Exit(status)
