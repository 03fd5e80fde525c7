"""From a comment, or the CLI's arguments, to a Command."""

from collections.abc import Sequence

from app.bot.grammar.command import Command


def parse_comment(body: str, name: str) -> Command | None:
    """None when the comment does not address the bot called `name`. Never raises."""
    raise NotImplementedError


def parse_arguments(tokens: Sequence[str]) -> Command:
    raise NotImplementedError
