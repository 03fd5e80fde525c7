"""Pools of like runners, and which of them takes a job."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot.grammar.targets import matches
from app.settings import ServerSettings
from app.store.tables import ACTIVE, Job, Pool, Run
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


def targets_on_offer(session: Session, settings: ServerSettings) -> list[list[str]]:
    """The labels of each pool, and of each machine that can be started but has never connected."""
    offers = [pool.labels for pool in known_pools(session)]
    unseen = [name for name in settings.start_commands if not any(matches(name, offer) for offer in offers)]
    return offers + [name.split("_") for name in unseen]


def is_online(pool: Pool) -> bool:
    return pool.seen_at > time.time() - OFFLINE_AFTER_SECONDS


class Router:
    """The pools and their loads at one moment."""

    def __init__(self, session: Session) -> None:
        self._pools = known_pools(session)
        self._turns: dict[str | None, list[tuple[str, int]]] = defaultdict(list)
        active = select(Job.pool, Run.requester, Job.turn).join(Run).where(Job.state.in_(ACTIVE))
        for pool, requester, turn in session.execute(active):
            self._turns[pool].append((requester, turn))

    def route(self, job: Job, requester: str) -> None:
        """Gives a queued job a pool and a turn in it, unless it has a pool that is online."""
        pool = next((pool for pool in self._pools if pool.name == job.pool and is_online(pool)), None)
        pool = pool or self._choose(job.target)
        if pool and pool.name != job.pool:
            job.pool, job.sent_at, job.turn = pool.name, None, self._next_turn(pool.name, requester)
            self._turns[pool.name].append((requester, job.turn))
        job.offline = not (pool and is_online(pool))

    def _next_turn(self, pool: str, requester: str) -> int:
        """A user has one job in each turn. A newcomer joins the turn that is being served."""
        current = min((turn for _, turn in self._turns[pool]), default=0)
        return max((turn + 1 for user, turn in self._turns[pool] if user == requester), default=current)

    def _choose(self, target: str) -> Pool | None:
        """Native before emulated, which gives no timings; then online; then the shortest queue."""
        return min(
            (pool for pool in self._pools if matches(target, pool.labels)),
            key=lambda pool: (pool.emulated, not is_online(pool), len(self._turns[pool.name])),
            default=None,
        )
