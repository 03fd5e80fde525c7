"""Transactions. None may stay open across a call to the forge or the broker."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, create_engine, event
from sqlalchemy.orm import Session

from app.settings import ServerSettings


class Database:
    def __init__(self, settings: ServerSettings) -> None:
        """Opens the database and brings its schema up to date."""
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = settings.database_url or f"sqlite:///{settings.data_dir / 'benchbot.sqlite'}"
        self.engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
        self._writer = self.engine.execution_options(writing=True)
        sqlite = self.engine.dialect.name == "sqlite"
        # SQLite makes a second writer poll for its turn; a lock hands the turn over at once.
        self._turn = threading.Lock() if sqlite else nullcontext()
        if sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        self.commit_listeners: list[Callable[[], None]] = []
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session
        for listener in self.commit_listeners:
            listener()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "app.store:migrations")
        with self._writer.begin() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 20000", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A writer locks before it reads, so what it read still holds when it commits.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN"
    )
