"""`benchbot compare`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.comment_flags import read_flags
from app.cli.refusal import MISUSE, refuse
from app.cli.runner import Emulated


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
    """Measure your changes against their base, on this machine.

    SNIPPET_FILE is Python, C, C++ or Rust with functions named bench_*, or C# with [Benchmark] methods.
    Without one, a suite of .benchbot.toml runs.
    """
    from app.bot.grammar.references import pull_in
    from app.local.clone import Clone
    from app.local.delivery import output_in
    from app.local.plan import Request, describe_sides, plan_job, split_snippet_file
    from app.local.run import make_data_dir, run_here
    from workers.build.git.mirror import mirror_folder
    from workers.model.errors import JobCancelledError, JobError

    snippet_file, flags = split_snippet_file(context.args)
    if flags and not flags[0].startswith("-") and not pull_in(flags[0]):
        refuse(
            f"compare takes one snippet file, so {flags[0]} is one word too many.",
            "Commits are named with --base and --head.",
            status=MISUSE,
        )
    command = read_flags(context, flags)
    if command.targets:
        typer.echo("Targets have no effect here: compare measures on this machine.", err=True)
    try:
        clone = None if no_repo else Clone.around((repo or Path()).resolve())
        if repo and not clone:
            refuse(f"{repo} is not in a git repository.", status=MISUSE)
        data_dir = make_data_dir()
        if clone and not mirror_folder(data_dir, str(clone.root)).exists():
            typer.echo(f"Copying the history of {clone.root}, this first time only.", err=True)
        leave_out = [data_dir, *filter(None, [snippet_file, config])]
        if out:
            out.mkdir(parents=True, exist_ok=True)
            leave_out += output_in(out)
        spec = plan_job(Request(command, snippet_file, config, clone, base, head or (), leave_out), data_dir)
        typer.echo(describe_sides(spec, clone), err=True)
        measured = run_here(spec, data_dir, out, sandbox=not no_sandbox, emulate=emulate and emulate.value)
    except JobError as error:
        refuse(error.message, error.excerpt)
    except OSError as error:
        refuse(str(error))
    except (JobCancelledError, KeyboardInterrupt):
        refuse("Stopped.", status=130)
    raise typer.Exit(0 if measured else 1)
