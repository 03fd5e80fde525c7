"""The loops that run beside the routes, on whichever server leads."""

import logging
import threading
import time
from functools import partial

from app.bot.broker import Broker
from app.bot.context import Bot
from app.bot.dispatch import Dispatcher
from app.bot.intake import handle_deliveries
from app.bot.loop import Loop
from app.bot.polling import poll
from app.bot.publishing import Publisher
from app.bot.retention import sweep
from app.bot.starting import Starter
from app.store.leadership import Hold, try_to_lead

log = logging.getLogger(__name__)

ELECTION_SECONDS = 1
DRAIN_SECONDS = 5
STOP_SECONDS = 10


class Background:
    def __init__(self, bot: Bot, broker: Broker) -> None:
        self._bot = bot
        self._broker = broker
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="leader", daemon=True)
        self.leading = False

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        # Whatever is cut short is still owed in the database at the next start.
        self._thread.join(STOP_SECONDS)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                with try_to_lead(self._bot.database) as hold:
                    if hold:
                        self._lead(hold)
            except Exception as error:  # the database driver's, which is optional
                log.warning("This server cannot lead for now: %s", error)
            self._stopping.wait(ELECTION_SECONDS)

    def _lead(self, hold: Hold) -> None:
        bot = self._bot
        publish = Publisher(bot)
        eager = [
            Loop("intake", partial(handle_deliveries, bot)),
            Loop("dispatch", Dispatcher(bot, self._broker)),
            Loop("publish", publish),
            *([Loop("start", Starter(bot))] if bot.settings.start_commands else []),
        ]
        loops = [*eager, Loop("poll", partial(poll, bot)), Loop("retention", partial(sweep, bot))]
        bot.database.commit_listeners = [loop.wake for loop in eager]
        log.info("This server now runs the background tasks")
        self.leading = True
        for loop in loops:
            loop.start()
        try:
            hold(self._stopping)
        finally:
            self.leading = False
            for loop in loops:
                loop.stop()
            for loop in loops:
                loop.join()
        deadline = time.monotonic() + DRAIN_SECONDS
        while time.monotonic() < deadline and publish() == 0:
            pass
