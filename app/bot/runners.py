"""The server's half of the runner API, which `workers.model.protocol` describes."""

import logging
import time
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import update

from app.bot import jobs
from app.bot.broker import Broker
from app.bot.context import Bot
from app.bot.outcomes import complete_upload, summarise_failure
from app.bot.pools import HELLO_SECONDS, is_online, pool_of
from app.github.errors import ForgeRefusedError
from app.store.archives import BadArtifactError
from app.store.tables import Job, Pool, RunnerToken
from workers.model.protocol import Claim, Claimant, Finish, Heartbeat, Hello, Orders, Welcome
from workers.model.queues import queue_name

log = logging.getLogger(__name__)

# Short, because a heartbeat is also how a runner learns of a cancellation.
HEARTBEAT_SECONDS = 1.0


def greet(bot: Bot, broker: Broker, runner: str, hello: Hello) -> Welcome:
    pool = pool_of(hello)
    broker.prepare(pool.name)
    with bot.database.write(news=False) as session:
        known = session.get(Pool, pool.name)
        came_online = not (known and is_online(known))
        session.merge(pool)
        session.execute(
            update(RunnerToken).filter_by(name=runner).values(pool=pool.name, seen_at=pool.seen_at)
        )
    if came_online:
        bot.database.wake_listeners()
    return Welcome(pool=pool.name, queue=queue_name(pool.name), hello_seconds=HELLO_SECONDS)


def grant_claim(bot: Bot, job_id: int, runner: str, claimant: Claimant) -> Claim:
    settings = bot.settings
    with bot.database.read() as session:
        job = session.get(Job, job_id)
        if job is None or not jobs.is_claimable(job, runner, claimant.pool, claimant.lease):
            raise jobs.NotYoursError
        spec, private = job.run.job_spec, job.run.private
    # Before the claim, so that the job stays queued if the forge is unavailable.
    token = _git_token(bot, spec.repo) if private else None
    with bot.database.write() as session:
        jobs.claim(session, job_id, runner, claimant.pool, claimant.lease, settings.lease_seconds)
    log.info("The job runs on %s", runner, extra={"job": job_id})
    return Claim(
        spec=spec,
        heartbeat_seconds=min(HEARTBEAT_SECONDS, settings.lease_seconds / 4),
        lease_seconds=settings.lease_seconds,
        max_artifact_bytes=settings.max_artifact_bytes,
        git_token=token,
    )


def _git_token(bot: Bot, repo: str) -> str | None:
    try:
        return bot.forge.read_only_token(repo)
    except ForgeRefusedError as error:
        log.warning("No token for %s, so the runner must use its own credentials: %s", repo, error)
        return None


@dataclass(frozen=True)
class Lease:
    """What a runner may do with the job that it says it holds. Each raises NotYoursError if it does not."""

    bot: Bot
    job_id: int
    runner: str
    secret: str

    def beat(self, heartbeat: Heartbeat) -> Orders:
        with self.bot.database.write(news=False) as session:
            job = jobs.leased(session, self.job_id, self.runner, self.secret)
            if job.state != "running":
                return Orders(cancel=job.state == "cancelled")
            job.lease_ends_at = time.time() + self.bot.settings.lease_seconds
            session.get_one(Pool, job.pool).seen_at = time.time()
            new_step = heartbeat.step not in ("", job.step)
            if new_step:
                job.run.request.mark_stale(urgent=False)
            if heartbeat.step:
                job.step, job.detail = heartbeat.step, heartbeat.detail[:500]
        if new_step:
            self.bot.database.wake_listeners()
        if heartbeat.log:
            self.bot.artifacts.append_log(job.link, heartbeat.log)
        return Orders()

    def check(self) -> None:
        with self.bot.database.read() as session:
            if jobs.leased(session, self.job_id, self.runner, self.secret).state != "running":
                raise jobs.NotYoursError

    def keep_upload(self, upload: Path) -> None:
        summary = complete_upload(self.bot, self.job_id, upload)
        with self.bot.database.write() as session:
            job = jobs.leased(session, self.job_id, self.runner, self.secret)
            if job.state != "running":
                raise jobs.NotYoursError
            self.bot.artifacts.keep(upload, job.link)
            summary.store(job)

    def finish(self, finish: Finish) -> None:
        with self.bot.database.write() as session:
            job = jobs.leased(session, self.job_id, self.runner, self.secret)
            if job.state != "running":
                return
            if finish.give_back:
                job.attempts -= 1
                jobs.requeue(job)
                return
            if finish.failure:
                self.bot.artifacts.zip_path(job.link).unlink(missing_ok=True)
                summarise_failure(self.bot, job, finish.failure).store(job)
            if job.uploaded is None:
                raise BadArtifactError("Upload the zip, or give a failure.")
            jobs.end(job, job.uploaded, self.bot.settings.ping_seconds)
        log.info("The job ended: %s", job.state, extra={"job": job.id})
