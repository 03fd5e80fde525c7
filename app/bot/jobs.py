"""A job's changes of state. The caller holds the transaction."""

import time

from sqlalchemy.orm import Session

from app.store.tables import ACTIVE, CancelReason, Job, JobState, Run

MAX_ATTEMPTS = 3


class NotYoursError(Exception):
    """The job is not this runner's to claim or to report on."""


def claim(session: Session, job_id: int, runner: str, pool: str, lease: str, seconds: float) -> Job:
    job = session.get(Job, job_id)
    if job is None or not is_claimable(job, runner, pool, lease):
        raise NotYoursError
    if job.state == "queued":
        job.state, job.runner, job.lease = "running", runner, lease
        job.attempts += 1
        job.started_at = time.time()
        job.run.request.mark_stale(urgent=False)
    job.lease_ends_at = time.time() + seconds
    return job


def is_claimable(job: Job, runner: str, pool: str, lease: str) -> bool:
    repeated = job.state == "running" and (job.runner, job.lease) == (runner, lease)
    return repeated or (job.state == "queued" and job.pool == pool and job.sent_at is not None)


def leased(session: Session, job_id: int, runner: str, lease: str) -> Job:
    """The job that a runner holds or, if it has ended, was the last to hold."""
    job = session.get(Job, job_id)
    if job is None or (job.runner, job.lease) != (runner, lease):
        raise NotYoursError
    return job


def requeue(job: Job) -> None:
    job.state, job.sent_at, job.queued_at = "queued", None, time.time()
    job.runner = job.lease = job.uploaded = job.experiment = None
    job.regressions = 0
    job.step = job.detail = job.headline = job.report = ""
    job.run.request.mark_stale(urgent=False)


def end(job: Job, state: JobState, ping_seconds: float) -> None:
    job.state, job.finished_at = state, time.time()
    job.check_owed = True
    run = job.run
    if not run.active and time.time() - run.asked_at > ping_seconds:
        run.ping = "owed"
    run.request.mark_stale(urgent=True)


def cancel_run(run: Run, reason: CancelReason) -> None:
    """A runner learns of it from its next heartbeat. Jobs that have ended keep their results."""
    for job in run.jobs:
        if job.state in ACTIVE:
            job.state, job.finished_at, run.cancelled = "cancelled", time.time(), reason
            job.check_owed = True
            run.request.mark_stale(urgent=True)
