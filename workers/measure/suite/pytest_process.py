"""A suite's own pytest command, as a live process that goes from test to test on request."""

import json
import os
import select
import signal
import socket
from contextlib import suppress
from pathlib import Path

from workers.build.project import WritableSide
from workers.build.session import Command
from workers.languages.python.plugin import DRIVER
from workers.measure.driver import LiveProcess

READY, IDLE = b"ready\n", b"idle\n"


class PytestProcess(LiveProcess):
    """The protocol is described in the plug-in, `pytest_turns`."""

    runtime_kilobytes = 20_000

    def __init__(
        self, copy: WritableSide, command: Command, plugin: Path, seed: int, patience: float
    ) -> None:
        paths = {**copy.session.env, **command.env}.get("PYTHONPATH")
        env = {
            **command.env,
            "PYTHONPATH": os.pathsep.join(filter(None, [paths, str(plugin)])),
            "PYTEST_PLUGINS": f"{DRIVER.name}.pytest_turns",
            "BENCHBOT_SEED": str(seed),
        }
        super().__init__(copy.session, Command(command.argv, env), seed, patience)
        self._cores: set[int] = set()

    def await_ready(self) -> None:
        super().await_ready()
        with suppress(ProcessLookupError):
            self._cores = os.sched_getaffinity(self._pid)

    def enter(self, test: str, following: str | None) -> bool:
        """Whether the test now waits to be timed. Fixtures that it shares with the following one stay."""
        return self._exchange(json.dumps([test, following])) == READY

    def leave(self) -> None:
        self._release()
        if self._exchange("leave") != IDLE:
            raise self._failed("ran a second time")

    def finish(self) -> None:
        """Lets fixtures be torn down and the whole command end, so that the next run meets neither."""
        self._release()
        self._channel.shutdown(socket.SHUT_RDWR)
        # The answer is closed if the command is already known to have ended.
        if self._answer.fileno() >= 0:
            ending = select.poll()
            ending.register(self._answer, select.POLLIN)
            # One that never answered cannot be killed, and is making an ordinary run.
            ending.poll(1000 * (self._channel.gettimeout() or 0) if self._pid else None)

    def _release(self) -> None:
        """Undoes freezing and pinning, which threads that began meanwhile have inherited."""
        self._freeze(signal.SIGCONT)
        self._freezes = False
        for task in Path(f"/proc/{self._pid}/task").glob("*") if self._cores else ():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(task.name), self._cores)
