"""Keeps a job's lease alive, carries its progress and log to the server, and hears of cancellation."""

import codecs
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from workers.model.protocol import MAX_HEARTBEAT_LOG_CHARACTERS, Heartbeat, Orders
from workers.runner.client import NotOursError, ServerError, TokenRefusedError

MAX_DETAIL_CHARACTERS = 300

log = logging.getLogger(__name__)


class LogTail:
    """The text that the server has not had yet. Of a flood, only the end is kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unsent = ""

    def unsent(self) -> str:
        try:
            with self._path.open("rb") as file:
                file.seek(max(self._offset, self._path.stat().st_size - MAX_HEARTBEAT_LOG_CHARACTERS))
                self._unsent += self._decoder.decode(file.read(MAX_HEARTBEAT_LOG_CHARACTERS))
                self._offset = file.tell()
        except OSError:
            return self._unsent
        self._unsent = self._unsent[-MAX_HEARTBEAT_LOG_CHARACTERS:]
        return self._unsent

    def mark_sent(self) -> None:
        self._unsent = ""


class Pulse:
    """Beats from a thread of its own for as long as it is entered."""

    def __init__(
        self, send: Callable[[Heartbeat], Orders], seconds: float, log_file: Path, drop: Callable[[], None]
    ) -> None:
        self.step = ""
        self._detail = ""
        self._send = send
        self._seconds = seconds
        self._tail = LogTail(log_file)
        self._drop = drop
        self._wake = threading.Event()
        self._ended = False
        self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self._wake.set()
        self._thread.join()

    def progress(self, step: str, detail: str) -> None:
        """Only a new step is sent at once: a request for each detail would disturb the timings."""
        is_new, self.step = step != self.step, step
        self._detail = detail[:MAX_DETAIL_CHARACTERS].encode(errors="replace").decode()
        if is_new:
            self._wake.set()

    def _run(self) -> None:
        while not self._ended:
            self._wake.wait(self._seconds)
            self._wake.clear()
            if not self._ended and not self._still_wanted():
                self._drop()
                return

    def _still_wanted(self) -> bool:
        try:
            orders = self._send(Heartbeat(step=self.step, detail=self._detail, log=self._tail.unsent()))
        except (NotOursError, TokenRefusedError):
            return False
        except ServerError as error:
            # The server may only be restarting. If the lease has moved on, it will say so when it is back.
            log.warning("A heartbeat failed. %s", error)
            return True
        self._tail.mark_sent()
        return not orders.cancel
