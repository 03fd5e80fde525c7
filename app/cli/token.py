"""`benchbot token`."""

from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.refusal import refuse
from app.cli.server_settings import load_settings, refusing_database_errors

if TYPE_CHECKING:
    from app.store.database import Database

token = typer.Typer(no_args_is_help=True, help="Manage runners' tokens. Run this where the server runs.")

Name = Annotated[str, typer.Argument(help="The runner's name.")]


@token.command()
def create(name: Name) -> None:
    """Print a new token. It is shown only this once."""
    from app.store.tables import RunnerToken
    from app.store.tokens import issue_token

    with _database().write() as session:
        if session.get(RunnerToken, name):
            refuse(f"There is already a token called {name}. Choose another name, or revoke that one first.")
        secret = issue_token(session, name)
    typer.echo(secret)


@token.command("list")
def list_names() -> None:
    """Print the tokens' names."""
    from sqlalchemy import select

    from app.store.tables import RunnerToken

    with _database().read() as session:
        for name in session.scalars(select(RunnerToken.name).order_by(RunnerToken.name)):
            typer.echo(name)


@token.command()
def revoke(name: Name) -> None:
    """Shut a runner out. A job that it holds goes to another."""
    from app.store.tables import RunnerToken

    with _database().write() as session:
        session.delete(session.get(RunnerToken, name) or refuse(f"There is no token called {name}."))


def _database() -> "Database":
    from app.store.database import Database

    with refusing_database_errors():
        return Database(load_settings())
