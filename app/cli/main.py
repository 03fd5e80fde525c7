"""The `benchbot` command. Subcommand modules import their heavy parts inside the function."""

import typer

cli = typer.Typer(no_args_is_help=True, add_completion=False)


def main() -> None:
    cli()
