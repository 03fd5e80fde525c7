"""Ending a subcommand with the reason on standard error."""

from typing import NoReturn

import typer

# The exit status for a mistake in the arguments.
MISUSE = 2


def refuse(*problems: str, status: int = 1) -> NoReturn:
    typer.echo("\n".join(filter(None, problems)), err=True)
    raise typer.Exit(status)
