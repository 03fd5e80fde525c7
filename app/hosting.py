"""The server's process: uvicorn and, when asked, a runner as its child."""

import logging
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence

import uvicorn
from starlette.concurrency import run_in_threadpool

from app.bot.context import Bot
from app.server import create_app
from app.settings import RunnerSettings, ServerSettings
from app.store.tokens import issue_token

log = logging.getLogger(__name__)

TOKEN_NAME = "with-runner"
STOP_SECONDS = 8


class LocalRunner:
    def __init__(self, bot: Bot, server_url: str, arguments: Sequence[str]) -> None:
        # A new token each time, which shuts out a runner that an earlier server left behind.
        with bot.database.write() as session:
            token = issue_token(session, TOKEN_NAME)
        server_only = ServerSettings.model_fields.keys() - RunnerSettings.model_fields.keys()
        withheld = {f"BENCHBOT_{name.upper()}" for name in server_only}
        self._environment = {
            name: value for name, value in os.environ.items() if name.upper() not in withheld
        }
        self._environment |= {
            "BENCHBOT_SERVER_URL": server_url,
            "BENCHBOT_RUNNER_TOKEN": token,
            "BENCHBOT_DATA_DIR": str(bot.settings.data_dir),
            "BENCHBOT_BROKER_URL": bot.settings.broker_url or "",
        }
        # With -P, a package called `app` in the current folder does not stand in for this one.
        self._command = [sys.executable, "-P", "-m", "app.cli.main", "runner", *arguments]
        self._process = self._start()

    def keep_alive(self) -> bool:
        """Restarts a runner that was killed. False when it gave up by itself."""
        status = self._process.poll()
        if status is not None and status < 0:
            log.warning("The runner was killed by signal %d, and starts again.", -status)
            self._process = self._start()
            return True
        return status is None

    def stop(self) -> None:
        """An interrupt makes the runner give its job back to the queue."""
        self._process.send_signal(signal.SIGINT)
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(self._command, env=self._environment, stdin=subprocess.DEVNULL)


class Host(uvicorn.Server):
    def __init__(self, bot: Bot, runner: LocalRunner | None) -> None:
        # An access log would record the artifacts' secret links.
        super().__init__(
            uvicorn.Config(create_app(bot), log_config=None, access_log=False, timeout_graceful_shutdown=10)
        )
        self._runner = runner
        self.runner_failed = False

    async def on_tick(self, counter: int) -> bool:
        if await super().on_tick(counter):
            return True
        self.runner_failed = self._runner is not None and not self._runner.keep_alive()
        return self.runner_failed

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The runner goes first, while it can still reach the server.
        if self._runner:
            await run_in_threadpool(self._runner.stop)
        await super().shutdown(sockets)
