"""What one user may have of the queue, and of the bot's replies."""

import time

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.store.tables import ACTIVE, Job, Run

# Refusals and `help` need no permission, and would otherwise let anyone use up the forge's write limit.
MAX_ANSWERS_AN_HOUR = 10


def has_had_enough(session: Session, login: str) -> bool:
    recent = (Run.requester == login, Run.asked_at > time.time() - 3600, Run.kind != "jobs")
    return (session.scalar(select(func.count()).where(*recent)) or 0) >= MAX_ANSWERS_AN_HOUR


def jobs_held(session: Session, login: str, other_than_runs: set[int]) -> int:
    rows = session.execute(select(Run.id, Run.requester).join(Job).where(Job.state.in_(ACTIVE)))
    return sum(requester == login and run_id not in other_than_runs for run_id, requester in rows)
