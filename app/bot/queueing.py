"""The order in which a pool's jobs run."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, defer, joinedload

from app.store.tables import ACTIVE, Job, Run

# Those that run, the one that was called next, and then the users' turns.
_ORDER = (Job.state != "running", Job.sent_at.is_(None), Job.turn, Job.id)


def active_jobs(session: Session) -> Sequence[Job]:
    light = (defer(Job.report), joinedload(Job.run).defer(Run.spec).defer(Run.command))
    return session.scalars(select(Job).options(*light).where(Job.state.in_(ACTIVE)).order_by(*_ORDER)).all()


def jobs_ahead(session: Session, job: Job) -> int:
    active = session.execute(select(Job.id, Job.pool).where(Job.state.in_(ACTIVE)).order_by(*_ORDER))
    return [job_id for job_id, pool in active if pool == job.pool].index(job.id)
