"""The broker of a single machine: kombu's SQLite transport, with a bell that wakes its readers.

Left to itself that transport polls, and would add up to a second to every job.
The filesystem transport is no way out, since its reader can pick up a half-written message.
"""

import os
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kombu.transport import sqlalchemy


@contextmanager
def _bell(transport: Any) -> Iterator[int]:
    """A named pipe beside the database. Opened for both reading and writing, it needs no other end."""
    path = f"{transport.client.hostname.removeprefix('sqlite:///')}-bell"
    with suppress(FileExistsError):
        os.mkfifo(path, 0o600)
    pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        yield pipe
    finally:
        os.close(pipe)


class Channel(sqlalchemy.Channel):
    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        with self.session as session:
            # kombu only hides a message that was delivered, so the file would grow for good.
            session.query(self.message_cls).filter_by(visible=False).delete()
            super()._put(queue, payload, **options)
        with _bell(self.connection) as bell:
            # Only a sender empties the pipe, or one reader could take the ring before another had heard it.
            with suppress(BlockingIOError):
                os.read(bell, select.PIPE_BUF)
            os.write(bell, b"!")


class Transport(sqlalchemy.Transport):
    Channel = Channel
    can_parse_url = True

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        deadline = None if timeout is None else time.monotonic() + timeout
        with _bell(self) as bell, select.epoll() as rings:
            rings.register(bell, select.EPOLLIN | select.EPOLLET)
            # Forget the last ring before the query, so that none is missed after it.
            rings.poll(0)
            while True:
                with suppress(TimeoutError):
                    super().drain_events(connection, timeout=0)
                    return
                if not rings.poll(deadline and max(0, deadline - time.monotonic())):
                    raise TimeoutError
