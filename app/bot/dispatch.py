"""Getting queued jobs to runners, and back from runners that have gone silent."""

import logging
import time

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.bot import jobs
from app.bot.broker import Broker, BrokerUnavailableError
from app.bot.context import Bot
from app.bot.loop import IDLE_SECONDS
from app.bot.pools import Router
from app.bot.queueing import active_jobs
from app.store.tables import Job

log = logging.getLogger(__name__)

MAX_OFFLINE_WAIT_SECONDS = 24 * 3600


class Dispatcher:
    def __init__(self, bot: Bot, broker: Broker) -> None:
        self._bot = bot
        self._broker = broker
        self._resend_seconds = bot.settings.lease_seconds / 4
        self._excuse_silence()

    def __call__(self) -> float:
        try:
            self._send(self._review_and_commit())
        except BrokerUnavailableError as error:
            log.warning("The broker is unavailable: %s", error)
            return 1
        except OperationalError:
            self._excuse_silence()
            raise
        return min(IDLE_SECONDS, self._resend_seconds)

    def _excuse_silence(self) -> None:
        """Runners could not renew their leases while the server or its database was down."""
        self._judge_leases_from = time.time() + self._bot.settings.lease_seconds

    def _review_and_commit(self) -> list[Job]:
        # A dry run first, because a commit wakes every loop, this one included.
        with self._bot.database.read() as session, session.no_autoflush:
            fronts = self._review(session)
            if not any(map(session.is_modified, session.dirty)):
                return fronts
        with self._bot.database.write() as session:
            holders = {job: job.runner for job in active_jobs(session) if job.state == "running"}
            fronts = self._review(session)
        for job, runner in holders.items():
            if job.state != "running":
                log.warning(
                    "Runner %s went silent, so the job is %s", runner, job.state, extra={"job": job.id}
                )
        return fronts

    def _review(self, session: Session) -> list[Job]:
        """Takes jobs back from silent runners, gives each queued job a pool, and returns each pool's next."""
        active = active_jobs(session)
        if not active:
            return []
        router = Router(session)
        for job in active:
            if job.state == "running" and time.time() > max(job.lease_ends_at, self._judge_leases_from):
                self._take_back(job)
            if job.state == "queued":
                self._route(job, router)
        ready = [job for job in active if job.state == "queued" and not job.offline]
        ready.sort(key=lambda job: (job.sent_at is None, job.turn, job.id), reverse=True)
        fronts = list({job.pool: job for job in ready}.values())
        for job in fronts:
            job.sent_at = job.sent_at or 0
        return fronts

    def _take_back(self, job: Job) -> None:
        if job.attempts < jobs.MAX_ATTEMPTS:
            jobs.requeue(job)
        else:
            job.lease = None
            jobs.end(job, "lost", self._bot.settings.ping_seconds)

    def _route(self, job: Job, router: Router) -> None:
        was_offline = job.offline
        router.route(job, job.run.requester)
        if job.offline != was_offline:
            job.run.request.mark_stale(urgent=False)
        # After a restart every pool looks offline until its runners have had time to say hello.
        deadline = max(job.queued_at + MAX_OFFLINE_WAIT_SECONDS, self._judge_leases_from)
        if job.offline and time.time() > deadline:
            jobs.end(job, "expired", self._bot.settings.ping_seconds)

    def _send(self, fronts: list[Job]) -> None:
        """Only a pool's next job has a message, which is sent again and again, as it may be lost."""
        for job in fronts:
            if job.pool and time.time() - (job.sent_at or 0) > self._resend_seconds:
                self._broker.send(job.pool, job.id)
                with self._bot.database.write(news=False) as session:
                    stored = session.get_one(Job, job.id)
                    if stored.state == "queued" and stored.sent_at == job.sent_at:
                        stored.sent_at = time.time()
