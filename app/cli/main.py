"""The `benchbot` command. Subcommand modules import their heavy parts inside the function."""

import typer

from app.cli.artifacts import artifacts
from app.cli.compare import COMMENT_FLAGS, compare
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
)
# The grammar reads what Typer does not know, from `context.args`.
_TAKES_COMMENT_FLAGS = {"ignore_unknown_options": True, "allow_extra_args": True}

cli.command()(demo)
cli.command(
    context_settings=_TAKES_COMMENT_FLAGS,
    options_metavar="[SNIPPET_FILE] [OPTIONS] [COMMENT FLAGS]",
    epilog=COMMENT_FLAGS,
)(compare)
cli.command(context_settings=_TAKES_COMMENT_FLAGS, options_metavar="FILE [FILE] [OPTIONS]")(report)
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
