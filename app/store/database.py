"""Transactions. None may stay open across a call to the forge or the broker.

Writers take turns, on PostgreSQL as on SQLite, so what a writer read still holds when it commits.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, create_engine, event
from sqlalchemy.orm import Session

from app.settings import ServerSettings

# PostgreSQL's advisory locks are named by numbers.
WRITER_LOCK = 0x62656E6301
COMMITS_CHANNEL = "benchbot_commits"


class Database:
    def __init__(self, settings: ServerSettings) -> None:
        """Opens the database and brings its schema up to date."""
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = settings.database_url or f"sqlite:///{settings.data_dir / 'benchbot.sqlite'}"
        self.is_sqlite = url.startswith("sqlite")
        if self.is_sqlite:
            self.engine = create_engine(url, hide_parameters=True)
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            self._reader = self.engine
        else:
            # Hosts give out postgres:// and postgresql:// addresses, and the driver is always psycopg.
            self.engine = create_engine(
                f"postgresql+psycopg://{url.partition('://')[2]}",
                pool_pre_ping=True,
                hide_parameters=True,
                connect_args={"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000},
            )
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")
        self._writer = self.engine.execution_options(writing=True)
        # SQLite makes a second writer poll for its turn; a lock hands the turn over at once.
        self._turn = threading.Lock()
        self.commit_listeners: list[Callable[[], None]] = []
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self._reader) as session:
            yield session

    @contextmanager
    def write(self, *, news: bool = True) -> Iterator[Session]:
        """Without `news`, the commit gives the background loops nothing to do, and they sleep on."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            if not self.is_sqlite:
                _begin_postgresql(session.connection(), news)
            yield session
        if news:
            self.wake_listeners()

    def wake_listeners(self) -> None:
        for listener in self.commit_listeners:
            listener()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "app.store:migrations")
        with self.write() as session:
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout = 20000", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN"
    )


def _begin_postgresql(connection: Connection, news: bool) -> None:
    # The timeout frees the turn of a server that froze while it held it.
    connection.exec_driver_sql(
        "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), "
        f"pg_advisory_xact_lock({WRITER_LOCK})" + (f", pg_notify('{COMMITS_CHANNEL}', '')" if news else "")
    )
