"""`benchbot init`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    repo: Annotated[
        Path,
        typer.Option(
            "--repo", "-repo", exists=True, file_okay=False, help="Default: the repository around here."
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
        typer.echo(f"{repo.resolve()} is not in a git repository.", err=True)
        raise typer.Exit(2)
    config = survey(Tree.of(clone.root))
    text, file = config_text(config), clone.root / CONFIG_FILE
    typer.echo(text, nl=False)
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        cause = "it already exists" if isinstance(error, FileExistsError) else error.strerror
        typer.echo(f"\nThis was not written to {file}: {cause}.", err=True)
        raise typer.Exit(1) from None
    trial = f"-suite {next(iter(config.suites))}" if config.suites else "SNIPPET_FILE"
    typer.echo(f"\nWrote {file}. Check its guesses, then try: benchbot compare {trial}", err=True)
