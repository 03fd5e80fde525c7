"""The broker of a single machine: kombu's SQLite transport, polled often.

That transport rejects a `polling_interval` option and would add up to a second to every job.
The filesystem transport takes the option, but its reader can pick up a half-written message.
"""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy


class Channel(sqlalchemy.Channel):
    """Once a queue is empty, it is queried again only when the file has changed."""

    _empty_at: tuple[str, int] | None = None

    @cached_property
    def _watcher(self) -> sqlite3.Connection:
        path = str(self.session.get_bind().engine.url.database)
        return sqlite3.connect(path, timeout=20, check_same_thread=False)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        version = queue, self._watcher.execute("PRAGMA data_version").fetchone()[0]
        if version == self._empty_at:
            raise Empty
        try:
            return super()._get(queue)
        except Empty:
            self._empty_at = version
            raise


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.05
    can_parse_url = True
