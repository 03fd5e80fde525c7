"""A background thread that does what the database says is owed."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy.exc import OperationalError

log = logging.getLogger(__name__)

IDLE_SECONDS = 5.0
# However often it is woken, a loop that has caught up rests, so that it takes about a tenth of a core.
REST_PER_WORK = 9
MAX_REST_SECONDS = 0.1


def backoff_seconds(failures: int) -> float:
    return min(0.5 * 2.0 ** min(failures, 10), 60)


class Loop:
    def __init__(self, name: str, work: Callable[[], float]) -> None:
        """`work` returns the seconds until it has more to do."""
        self._work = work
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self.wake()

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if self._stopping.is_set():
                return
            began = time.thread_time()
            try:
                seconds = self._work()
            except OperationalError as error:
                log.warning("The %s task waits for the database: %s", self._thread.name, error.orig)
                seconds = 1
            except Exception:
                log.exception("The %s task failed, and will be tried again", self._thread.name)
                seconds = IDLE_SECONDS
            if seconds > 0:
                rest = min(seconds, MAX_REST_SECONDS, REST_PER_WORK * (time.thread_time() - began))
                self._stopping.wait(rest)
                self._woken.wait(seconds - rest)
