"""A comment's flags on the command line, for `compare` and `report`."""

import difflib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from app.bot.grammar.options import OPTIONS
from app.cli.refusal import MISUSE, refuse

if TYPE_CHECKING:
    from app.bot.grammar.command import Command

# The grammar reads what Typer does not know, from `context.args`. Typer would find a -h inside -threshold.
SETTINGS = {"ignore_unknown_options": True, "allow_extra_args": True, "help_option_names": ["--help"]}
# \b keeps the help formatter from joining the lines.
HELP = "\b\nComment flags:\n" + "\n".join(
    f"  {option.usage:20} {option.summary}" for option in OPTIONS if option.field != "targets"
)


def read_flags(context: typer.Context, words: Sequence[str]) -> "Command":
    """Ends the program unless they ask for a run and hold no mistake."""
    from app.bot.grammar.parser import parse_arguments
    from app.bot.grammar.targets import is_well_known

    command = parse_arguments(words, prefix="")
    if command.action != "run":
        typer.echo(context.get_help())
        raise typer.Exit(0 if command.action == "help" else MISUSE)
    unknown = [f"There is no option -{target}." for target in command.targets if not is_well_known(target)]
    if problems := [*(error.cause for error in command.errors), *unknown]:
        corrected = "".join(error.corrected or "" for error in command.errors[:1]).strip()
        advice = f"Corrected flags: {corrected}" if corrected else f"See {context.command_path} --help."
        refuse(*(_misspelt(context, words) or [*problems, advice]), status=MISUSE)
    return command


def _misspelt(context: typer.Context, words: Sequence[str]) -> list[str]:
    """The subcommand's own options, which the grammar has never heard of."""
    from app.bot.grammar.vocabulary import is_known, meant

    own = [name[2:] for option in context.command.params for name in option.opts if name.startswith("--")]
    typed = [word.partition("=")[0] for word in words if word.startswith("-")]
    return [
        f"There is no option {name}. Did you mean --{close}?"
        for name in typed
        if not (is_known(name) or meant(name))
        for close in difflib.get_close_matches(name.lstrip("-").lower(), own, n=1, cutoff=0.65)
    ]
