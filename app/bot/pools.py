"""Pools of like runners, and which of them takes a job."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot.grammar.targets import matches
from app.store.tables import ACTIVE, Job, Pool
from workers.model.protocol import Hello

HELLO_SECONDS = 10
OFFLINE_AFTER_SECONDS = 45
FORGOTTEN_AFTER_SECONDS = 30 * 24 * 3600


def pool_of(hello: Hello) -> Pool:
    labels = sorted({label.lower() for label in hello.labels})
    machine = hello.machine
    name = hashlib.sha256(repr((labels, machine.cpu, machine.emulated)).encode()).hexdigest()[:12]
    return Pool(name=name, labels=labels, cpu=machine.cpu, emulated=machine.emulated, seen_at=time.time())


def known_pools(session: Session) -> Sequence[Pool]:
    recent = Pool.seen_at > time.time() - FORGOTTEN_AFTER_SECONDS
    return session.scalars(select(Pool).where(recent).order_by(Pool.name)).all()


def is_online(pool: Pool) -> bool:
    return pool.seen_at > time.time() - OFFLINE_AFTER_SECONDS


class Router:
    """The pools and their loads at one moment."""

    def __init__(self, session: Session) -> None:
        self._pools = known_pools(session)
        self._load = Counter(session.scalars(select(Job.pool).where(Job.state.in_(ACTIVE))))

    def route(self, job: Job) -> None:
        """Gives a queued job a pool, unless it has one that is online."""
        pool = next((pool for pool in self._pools if pool.name == job.pool and is_online(pool)), None)
        pool = pool or self._choose(job.target)
        if pool and pool.name != job.pool:
            job.pool, job.sent_at = pool.name, None
            self._load[pool.name] += 1
        job.offline = not (pool and is_online(pool))

    def _choose(self, target: str) -> Pool | None:
        """Native before emulated, which gives no timings; then online; then the shortest queue."""
        return min(
            (pool for pool in self._pools if matches(target, pool.labels)),
            key=lambda pool: (pool.emulated, not is_online(pool), self._load[pool.name]),
            default=None,
        )
