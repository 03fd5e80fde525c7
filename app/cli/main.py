"""The `benchbot` command. Subcommand modules import their heavy parts inside the function."""

from typing import Annotated

import typer

from app.cli.artifacts import artifacts
from app.cli.comment_flags import HELP, SETTINGS
from app.cli.compare import compare
from app.cli.demo import demo
from app.cli.doctor import doctor
from app.cli.init import init
from app.cli.parse import parse
from app.cli.report import report
from app.cli.runner import runner
from app.cli.serve import serve
from app.cli.setup import setup
from app.cli.token import token

# Plain help, because Rich's takes longer to import than the rest takes to run.
cli = typer.Typer(
    help="Benchmark a pull request against its base.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"benchbot {version('benchbot')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


cli.command()(demo)
cli.command(
    context_settings=SETTINGS,
    options_metavar="[SNIPPET_FILE] [OPTIONS] [COMMENT FLAGS]",
    epilog=HELP,
)(compare)
cli.command(context_settings=SETTINGS, options_metavar="FILE [FILE] [OPTIONS]")(report)
cli.command()(init)
cli.command()(parse)
cli.command()(setup)
cli.command()(doctor)
cli.command()(serve)
cli.command()(runner)
cli.add_typer(token, name="token")
cli.add_typer(artifacts, name="artifacts")


def main() -> None:
    cli(prog_name="benchbot")


if __name__ == "__main__":
    main()
