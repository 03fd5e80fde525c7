"""The server's settings, for a subcommand that must explain what is wrong with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from app.cli.refusal import refuse

if TYPE_CHECKING:
    from app.settings import ServerSettings


def load_settings() -> "ServerSettings":
    from app.operating.loading import SettingsError, load
    from app.settings import ServerSettings

    try:
        return load(ServerSettings)
    except SettingsError as error:
        refuse(str(error))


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
