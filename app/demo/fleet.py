"""The real `benchbot serve` and `benchbot runner`, as child processes."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from app.children import BENCHBOT, interrupt
from app.demo.forge import wait_until
from app.demo.loopback import free_port

START_SECONDS = 120
STOP_SECONDS = 20


class FleetError(Exception):
    """A process ended too soon. The message quotes its log."""


@dataclass(frozen=True)
class Member:
    name: str
    process: subprocess.Popen[bytes]
    log_file: Path

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise FleetError(f"The {self.name} stopped:\n{self.log[-4000:]}")

    def wait_for_log(self, text: str) -> None:
        def logged() -> bool:
            self.check_alive()
            return text in self.log

        wait_until(logged, START_SECONDS, f"the {self.name} to log {text!r}")

    def stop(self) -> None:
        interrupt(self.process, STOP_SECONDS)


class Fleet:
    """Sees only `settings`, and none of the user's own BENCHBOT_ variables or .env file."""

    def __init__(self, folder: Path, settings: Mapping[str, str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.webhook_url = f"{self.url}/webhook"
        self.members: list[Member] = []
        self._settings = {
            "BENCHBOT_DATA_DIR": str(folder / "data"),
            "BENCHBOT_PUBLIC_URL": self.url,
            **settings,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for member in reversed(self.members):
            member.stop()

    def start_server(self, *options: str) -> Member:
        server = self._start("server", ["serve", f"--port={self._port}", *options], self._settings)
        server.wait_for_log("Ready in pool" if "--with-runner" in options else "Listening on")
        return server

    def start_runner(self, name: str, *options: str) -> Member:
        """With a broker, the runner shares nothing else with the server, as on a machine of its own."""
        token = subprocess.run(
            [*BENCHBOT, "token", "create", name],
            cwd=self._folder,
            env=_environment(self._settings),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.strip()
        broker = self._settings.get("BENCHBOT_BROKER_URL", "")
        settings = {
            "BENCHBOT_SERVER_URL": self.url,
            "BENCHBOT_RUNNER_TOKEN": token,
            "BENCHBOT_BROKER_URL": broker,
            "BENCHBOT_DATA_DIR": str(self._folder / name) if broker else self._settings["BENCHBOT_DATA_DIR"],
        }
        runner = self._start(f"runner {name}", ["runner", *options], settings)
        runner.wait_for_log("Ready in pool")
        return runner

    def _start(self, name: str, arguments: list[str], settings: Mapping[str, str]) -> Member:
        log_file = self._folder / f"{len(self.members)}-{arguments[0]}.log"
        with log_file.open("wb") as log:
            process = subprocess.Popen(
                [*BENCHBOT, *arguments],
                cwd=self._folder,
                env=_environment(settings),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.members.append(Member(name, process, log_file))
        return self.members[-1]


def _environment(settings: Mapping[str, str]) -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("BENCHBOT_")
    }
    direct = f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}".rstrip(",")
    return {**inherited, "no_proxy": direct, "NO_PROXY": direct, **settings}
