"""`benchbot init`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.refusal import MISUSE, refuse


def init(
    repo: Annotated[
        Path,
        typer.Option(
            "--repo",
            "-repo",
            exists=True,
            file_okay=False,
            show_default=False,
            help="Default: the repository around here.",
        ),
    ] = Path(),
) -> None:
    """Write a .benchbot.toml from what a repository holds."""
    from app.local.clone import Clone
    from app.scaffold.config import config_text
    from app.scaffold.findings import survey
    from app.scaffold.tree import Tree
    from workers.model.config import CONFIG_FILE

    clone = Clone.around(repo.resolve())
    if clone is None:
        refuse(f"{repo.resolve()} is not in a git repository.", status=MISUSE)
    config = survey(Tree.of(clone.root))
    text, file = config_text(config), clone.root / CONFIG_FILE
    typer.echo(text, nl=False)
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        cause = "it already exists" if isinstance(error, FileExistsError) else error.strerror
        refuse(f"\nThis was not written to {file}: {cause}.")
    trial = (
        f"run: benchbot compare -suite {next(iter(config.suites))}"
        if config.suites
        else "put a function named bench_* in a file, and run: benchbot compare FILE"
    )
    typer.echo(f"\nWrote {file}. The bot reads it once it is on a pull request's base branch.", err=True)
    typer.echo(f"Check its guesses, then {trial}", err=True)
