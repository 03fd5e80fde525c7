"""Of the servers that share a database, one at a time runs the background loops.

The lead is a lock that ends with its holder's process, so another server takes over at once.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from app.store.database import COMMITS_CHANNEL, WRITER_LOCK, Database
from workers.build.locks import try_lock

LEADER_LOCK = WRITER_LOCK + 1
LISTEN_SECONDS = 1

# Returns once the event is set, and raises if the lead is lost before that.
Hold = Callable[[threading.Event], object]


def try_to_lead(database: Database) -> AbstractContextManager[Hold | None]:
    """Gives None when another server leads."""
    return _lock_file(database) if database.is_sqlite else _lock_session(database)


@contextmanager
def _lock_file(database: Database) -> Iterator[Hold | None]:
    with try_lock(Path(f"{database.engine.url.database}-leader")) as held:
        yield threading.Event.wait if held else None


@contextmanager
def _lock_session(database: Database) -> Iterator[Hold | None]:
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not connection.exec_driver_sql(f"SELECT pg_try_advisory_lock({LEADER_LOCK})").scalar():
            yield None
            return
        try:
            # So that the database frees the lock of a machine that vanished.
            connection.exec_driver_sql("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 3")
            connection.exec_driver_sql(f"LISTEN {COMMITS_CHANNEL}")
            yield partial(_relay_commits, database, connection.connection.driver_connection)
        finally:
            connection.invalidate()


def _relay_commits(database: Database, connection: Any, stopping: threading.Event) -> None:
    while not stopping.is_set():
        for _ in connection.notifies(timeout=LISTEN_SECONDS):
            database.wake_listeners()
