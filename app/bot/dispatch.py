"""Getting queued jobs to runners, and back from runners that have gone silent."""

import logging
import time
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from app.bot import jobs
from app.bot.broker import Broker, BrokerUnavailableError
from app.bot.context import Bot
from app.bot.loop import IDLE_SECONDS
from app.bot.pools import Router
from app.store.tables import ACTIVE, Job

log = logging.getLogger(__name__)

MAX_OFFLINE_WAIT_SECONDS = 24 * 3600


class Dispatcher:
    def __init__(self, bot: Bot, broker: Broker) -> None:
        self._bot = bot
        self._broker = broker
        # Runners could not renew their leases while the server was down.
        self._judge_leases_from = time.time() + bot.settings.lease_seconds
        self._resend_seconds = bot.settings.lease_seconds / 4

    def __call__(self) -> float:
        # A dry run first, because a commit wakes every loop, this one included.
        with self._bot.database.read() as session, session.no_autoflush:
            changes = self._review(session)
        if changes:
            with self._bot.database.write() as session:
                self._review(session)
        try:
            self._send_owed()
        except BrokerUnavailableError as error:
            log.warning("The broker is unavailable: %s", error)
            return 1
        return min(IDLE_SECONDS, self._resend_seconds)

    def _review(self, session: Session) -> bool:
        """Takes jobs back from silent runners, and gives each queued job a pool. True if any changed."""
        router = Router(session)
        changed = False
        for job in _active_jobs(session):
            before = job.state, job.pool, job.offline
            if job.state == "running" and time.time() > max(job.lease_ends_at, self._judge_leases_from):
                self._take_back(job)
            if job.state == "queued":
                self._route(job, router)
            changed |= before != (job.state, job.pool, job.offline)
        return changed

    def _take_back(self, job: Job) -> None:
        if job.attempts < jobs.MAX_ATTEMPTS:
            jobs.requeue(job)
        else:
            job.lease = None
            jobs.end(job, "lost", self._bot.settings.ping_seconds)

    def _route(self, job: Job, router: Router) -> None:
        was_offline = job.offline
        router.route(job)
        if job.offline != was_offline:
            job.run.request.mark_stale(urgent=False)
        if job.offline and time.time() - job.queued_at > MAX_OFFLINE_WAIT_SECONDS:
            jobs.end(job, "expired", self._bot.settings.ping_seconds)

    def _send_owed(self) -> None:
        """Sends each job once. The one at the front of a queue is sent again and again, as it may be lost."""
        with self._bot.database.read() as session:
            queued = [job for job in _active_jobs(session) if job.state == "queued" and not job.offline]
        fronts = {job.pool: job for job in reversed(queued)}
        for job in queued:
            overdue = fronts[job.pool] is job and time.time() - (job.sent_at or 0) > self._resend_seconds
            if job.pool and (job.sent_at is None or overdue):
                self._broker.send(job.pool, job.id)
                with self._bot.database.write() as session:
                    session.get_one(Job, job.id).sent_at = time.time()


def _active_jobs(session: Session) -> Sequence[Job]:
    query = select(Job).options(defer(Job.report)).where(Job.state.in_(ACTIVE)).order_by(Job.id)
    return session.scalars(query).all()
