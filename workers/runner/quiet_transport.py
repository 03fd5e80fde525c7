"""The serverless queue as a runner reads it: once empty, it is queried only when its file has changed."""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy

from workers.model import local_transport


class Channel(sqlalchemy.Channel):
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


class Transport(local_transport.Transport):
    Channel = Channel
