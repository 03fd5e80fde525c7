"""On-demand machines: running the operator's command when jobs wait for a runner that it would start."""

import logging
import os
import subprocess
import time

from sqlalchemy import select

from app.bot.context import Bot
from app.bot.grammar.targets import matches
from app.bot.loop import IDLE_SECONDS
from app.settings import without_server_settings
from app.store.tables import Job, Pool

log = logging.getLogger(__name__)


class Starter:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._started_at: dict[str, float] = {}
        self._processes: list[tuple[str, subprocess.Popen[bytes]]] = []

    def __call__(self) -> float:
        self._reap()
        wanted = self._wanted()
        # Once its jobs are served, a machine that leaves is started at once for the next.
        self._started_at = {
            name: at for name, at in self._started_at.items() if name in wanted or not self._came(name, at)
        }
        for name in wanted:
            if time.time() - self._started_at.get(name, 0) > self._bot.settings.start_seconds:
                self._start(name)
        return IDLE_SECONDS

    def _wanted(self) -> set[str]:
        """For each waiting job, the first machine that has its target's labels or is of its pool."""
        waiting = select(Job.target, Pool.labels).outerjoin(Pool, Pool.name == Job.pool)
        with self._bot.database.read() as session:
            jobs = session.execute(waiting.where(Job.state == "queued", Job.offline)).all()
        wanted = set()
        for target, labels in jobs:
            names = self._bot.settings.start_commands
            able = [name for name in names if matches(target, name.split("_")) or matches(name, labels or ())]
            wanted.update(able[:1])
        return wanted

    def _came(self, name: str, since: float) -> bool:
        with self._bot.database.read() as session:
            offers = session.scalars(select(Pool.labels).where(Pool.seen_at > since)).all()
        return any(matches(name, labels) for labels in offers)

    def _start(self, name: str) -> None:
        self._started_at[name] = time.time()
        log.info("Starting a machine for -%s", name)
        try:
            process = subprocess.Popen(
                self._bot.settings.start_commands[name],
                env=without_server_settings(os.environ),
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            log.error("The start command of -%s cannot be run: %s", name, error.strerror)
        else:
            self._processes.append((name, process))

    def _reap(self) -> None:
        for name, process in self._processes:
            if process.poll():
                log.error("The start command of -%s ended with status %d", name, process.returncode)
        self._processes = [each for each in self._processes if each[1].returncode is None]
