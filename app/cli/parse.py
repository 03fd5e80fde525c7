"""`benchbot parse`."""

import json
import os
import sys
from typing import Annotated

import typer


def parse(
    name: Annotated[
        str | None, typer.Option(help="The bot's name.  [default: BENCHBOT_NAME, or benchbot]")
    ] = None,
) -> None:
    """Print what the comment on standard input asks for, as JSON."""
    from dotenv import dotenv_values

    from app.bot.grammar.command import MAX_COMMENT_CHARACTERS, Command
    from app.bot.grammar.parser import parse_comment

    # The server's settings class would take longer to import than this command takes to run.
    name = name or os.environ.get("BENCHBOT_NAME") or dotenv_values(".env").get("BENCHBOT_NAME") or "benchbot"
    body = sys.stdin.buffer.read(4 * MAX_COMMENT_CHARACTERS + 4).decode("utf-8-sig", errors="replace")
    command = parse_comment(body, name.removeprefix("@"))
    errors = command.errors if command else ()
    answer = (command or Command()).model_dump(mode="json", exclude={"line"}) | {
        "action": command.action if command else None,
        "errors": [error.cause for error in errors],
        "corrected": next((error.corrected for error in errors if error.corrected), None),
    }
    typer.echo(json.dumps(answer, indent=2))
