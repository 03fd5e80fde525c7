"""A suite's own pytest command, as a live process that goes from test to test on request."""

import json
import os
import select
import shutil
import socket
from collections.abc import Mapping
from pathlib import Path

from workers.build.project import WritableSide
from workers.build.sandbox import hand_over
from workers.build.session import Command
from workers.languages.python.plugin import DRIVER
from workers.measure.driver import LiveProcess

READY = b"ready\n"


def install_plugin(shared: Path) -> Path:
    """Call it before any command has run, while nothing untrusted can have put a link in its way."""
    folder = shared / "plugin"
    shutil.copytree(DRIVER, folder / DRIVER.name, ignore=shutil.ignore_patterns("__pycache__"))
    hand_over(folder)
    return folder


class PytestProcess(LiveProcess):
    """The protocol is described in the plug-in, `pytest_turns`."""

    runtime_kilobytes = 20_000

    def __init__(
        self, copy: WritableSide, command: Command, plugin: Path, seed: int, patience: float
    ) -> None:
        paths = {**copy.session.env, **command.env}.get("PYTHONPATH")
        env: Mapping[str, str] = {
            **command.env,
            "PYTHONPATH": os.pathsep.join(filter(None, [paths, str(plugin)])),
            "PYTEST_PLUGINS": f"{DRIVER.name}.pytest_turns",
            "BENCHBOT_SEED": str(seed),
        }
        super().__init__(copy.session, Command(command.argv, env), seed, patience)

    def enter(self, test: str, following: str | None) -> bool:
        """Whether the test now waits to be timed. Fixtures that it shares with the following one stay."""
        return self._exchange(json.dumps([test, following])) == READY

    def leave(self) -> None:
        self.release()
        self._exchange("leave")

    def finish(self) -> None:
        """Lets fixtures be torn down and the whole command end, so that the next run meets neither."""
        self.release()
        self._channel.shutdown(socket.SHUT_RDWR)
        # The answer is closed if the command is already known to have ended.
        if self._answer.fileno() >= 0:
            ending = select.poll()
            ending.register(self._answer, select.POLLIN)
            ending.poll(1000 * (self._channel.gettimeout() or 0))
