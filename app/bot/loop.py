"""A background thread that does what the database says is owed, and wakes on every commit."""

import logging
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)

IDLE_SECONDS = 5.0


def backoff_seconds(failures: int) -> float:
    return min(0.5 * 2.0 ** min(failures, 10), 60)


class Loop:
    def __init__(self, name: str, work: Callable[[], float]) -> None:
        """`work` returns the seconds until it has more to do."""
        self._work = work
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        # Whatever is cut short is still owed in the database at the next start.
        self._thread.join(timeout=10)

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if self._stopping:
                return
            try:
                seconds = self._work()
            except Exception:
                log.exception("The %s task failed, and will be tried again", self._thread.name)
                seconds = 1
            self._woken.wait(min(seconds, IDLE_SECONDS))
