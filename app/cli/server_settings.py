"""The server's settings, for a subcommand that must explain what is wrong with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import typer

if TYPE_CHECKING:
    from app.settings import ServerSettings


def load_settings() -> "ServerSettings":
    from pydantic import ValidationError

    from app.settings import ServerSettings

    try:
        return ServerSettings()
    except ValidationError as error:
        refuse(
            *(f"BENCHBOT_{str(each['loc'][0]).upper()} is wrong: {each['msg']}." for each in error.errors())
        )


@contextmanager
def refusing_database_errors() -> Iterator[None]:
    from sqlalchemy.exc import OperationalError

    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "psycopg":
            raise
        refuse("PostgreSQL needs its driver. Install benchbot with its extra: benchbot[postgres].")
    except OperationalError as error:
        refuse(f"The database cannot be opened: {error.orig}")


def refuse(*problems: str) -> NoReturn:
    typer.echo("\n".join(problems), err=True)
    raise typer.Exit(1)
