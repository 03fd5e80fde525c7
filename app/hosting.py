"""The server's process: uvicorn and, when asked, a runner as its child."""

import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from types import FrameType

import uvicorn
from starlette.concurrency import run_in_threadpool

from app.bot.context import Bot
from app.children import BENCHBOT, interrupt
from app.server import create_app
from app.settings import without_server_settings
from app.store.tokens import issue_token

log = logging.getLogger(__name__)

STOP_SECONDS = 8


class LocalRunner:
    def __init__(self, bot: Bot, server_url: str, arguments: Sequence[str]) -> None:
        # A new token each time, which shuts out a runner that an earlier server left behind.
        # Servers that share a database each have their own.
        with bot.database.write() as session:
            token = issue_token(session, f"with-runner-{socket.gethostname()}"[:64])
        self._environment = without_server_settings(os.environ) | {
            "BENCHBOT_SERVER_URL": server_url,
            "BENCHBOT_RUNNER_TOKEN": token,
            "BENCHBOT_DATA_DIR": str(bot.settings.data_dir),
            "BENCHBOT_BROKER_URL": bot.settings.broker_url or "",
        }
        self._command = [*BENCHBOT, "runner", *arguments]
        self._process = self._start()

    def keep_alive(self) -> bool:
        """Restarts a runner that was killed. False when it gave up by itself."""
        status = self._process.poll()
        if status is not None and status < 0:
            log.warning("The runner was killed by signal %d, and starts again.", -status)
            self._process = self._start()
            return True
        return status is None

    def drain(self, hurried: Callable[[], bool]) -> None:
        """Lets the runner finish its job."""
        self._process.terminate()
        while self._process.poll() is None and not hurried():
            time.sleep(0.05)

    def stop(self) -> None:
        """An interrupt makes the runner give its job back to the queue."""
        interrupt(self._process, STOP_SECONDS)

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(self._command, env=self._environment, stdin=subprocess.DEVNULL)


class Host(uvicorn.Server):
    def __init__(self, bot: Bot, runner: LocalRunner | None) -> None:
        # An access log would record the artifacts' secret links.
        super().__init__(
            uvicorn.Config(create_app(bot), log_config=None, access_log=False, timeout_graceful_shutdown=10)
        )
        self._runner = runner
        self._signals: list[int] = []
        self.runner_failed = False

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._signals.append(sig)
        super().handle_exit(sig, frame)

    async def on_tick(self, counter: int) -> bool:
        if await super().on_tick(counter):
            return True
        self.runner_failed = self._runner is not None and not self._runner.keep_alive()
        return self.runner_failed

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The runner goes first, while it can still reach the server.
        if self._runner:
            if self._signals == [signal.SIGTERM]:
                await run_in_threadpool(self._runner.drain, lambda: len(self._signals) > 1)
            await run_in_threadpool(self._runner.stop)
        await super().shutdown(sockets)
