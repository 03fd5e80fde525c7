"""The answer to `queue`."""

from collections import Counter

from sqlalchemy.orm import Session

from app.bot.pools import is_online, known_pools
from app.bot.queueing import active_jobs
from templates.replies import PoolLoad, QueuedJob, say

MAX_LISTED_JOBS = 30


def describe_queue(session: Session, repo: str) -> str:
    """Counts every job, but lists only those asked for in `repo`, whose readers can see them anyway."""
    jobs = active_jobs(session)
    counts = Counter((job.pool, job.state) for job in jobs)
    pools = [
        PoolLoad(pool.labels, is_online(pool), counts[pool.name, "running"], counts[pool.name, "queued"])
        for pool in known_pools(session)
    ]
    ours = [job for job in jobs if job.run.request.repo == repo]
    listed = [
        QueuedJob(job.run.request.number, job.run.request.url, job.run.requester, job.target, job.state)
        for job in ours[:MAX_LISTED_JOBS]
    ]
    return say("answers.queue", pools=pools, jobs=listed, unlisted=len(jobs) - len(listed))
