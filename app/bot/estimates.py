"""When each queued job is likely to start."""

import heapq
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot.pools import OFFLINE_AFTER_SECONDS
from app.store.tables import Job, RunnerToken

RECENT_JOBS = 200


def estimate_waits(session: Session, active: Sequence[Job]) -> dict[int, float]:
    """Seconds by job id, for jobs in running order. A pool with no runner or no past job gives none."""
    now, typical = time.time(), _typical_seconds(session)
    online = Counter(
        session.scalars(select(RunnerToken.pool).where(RunnerToken.seen_at > now - OFFLINE_AFTER_SECONDS))
    )
    free_in = {pool: [0.0] * online[pool] for pool in typical if online[pool]}
    waits = {}
    for job in active:
        if runners := free_in.get(job.pool):
            waits[job.id] = runners[0]
            spent = now - (job.started_at or now) if job.state == "running" else 0
            heapq.heapreplace(runners, runners[0] + max(0, typical[job.pool] - spent))
    return waits


def _typical_seconds(session: Session) -> dict[str | None, float]:
    recent = select(Job.pool, Job.started_at, Job.finished_at).where(Job.state == "done")
    durations = defaultdict(list)
    for pool, started_at, finished_at in session.execute(recent.order_by(Job.id.desc()).limit(RECENT_JOBS)):
        durations[pool].append((finished_at or 0) - (started_at or 0))
    return {pool: median(seconds) for pool, seconds in durations.items()}
