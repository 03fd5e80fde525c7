"""The dashboard. Anyone may read it, so it shows nothing of a private repository's jobs but their place."""

import time
from collections import Counter
from collections.abc import Sequence

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import func, select
from sqlalchemy.orm import Session, contains_eager, defer

from app.bot.context import Bot
from app.bot.estimates import estimate_waits
from app.bot.pools import OFFLINE_AFTER_SECONDS, known_pools
from app.bot.queueing import active_jobs
from app.store.tables import ACTIVE, Job, Run, RunnerToken
from templates.dashboard import Entry, Origin, RunnerView, render
from workers.model.results import LOG_FILE

MAX_QUEUED = 100
MAX_RECENT = 30
# Public jobs are looked for among this many of the latest.
RECENT_WINDOW = 2000
MAX_FILES = 200
LOG_TAIL_BYTES = 64_000

HEADERS = {
    "Content-Security-Policy": "script-src 'none'; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}


def dashboard_routes(bot: Bot) -> APIRouter:
    routes = APIRouter()

    @routes.get("/")
    def overview() -> Response:
        with bot.database.read() as session:
            active = active_jobs(session)
            places, waits = _places(active), estimate_waits(session, active)
            queue = [
                _entry(job, job.run.listed, places[job.id], waits.get(job.id)) for job in active[:MAX_QUEUED]
            ]
            recent = [_entry(job, True) for job in _recent(session)]
            runners = _runners(session, active)
        more = len(active) - len(queue)
        return _page(bot, "overview", refresh=10, queue=queue, more=more, runners=runners, recent=recent)

    @routes.get("/jobs/{link}")
    def job_page(link: str) -> Response:
        with bot.database.read() as session:
            job = session.scalar(select(Job).where(Job.link == link))
            if job is None:
                return gone(bot, expired=False)
            active = active_jobs(session) if job.state == "queued" else []
            entry = _entry(
                job, True, _places(active).get(job.id, 0), estimate_waits(session, active).get(job.id)
            )
        files = bot.artifacts.list_files(link) if job.reported else []
        return _page(
            bot,
            "job",
            refresh=2 if job.state in ACTIVE else None,
            job=entry,
            report=job.report if job.reported else "",
            purged=job.purged,
            files=files[:MAX_FILES],
            more=max(0, len(files) - MAX_FILES),
            log="" if files else bot.artifacts.live_log_tail(link, LOG_TAIL_BYTES),
            log_file=LOG_FILE,
        )

    return routes


def gone(bot: Bot, *, expired: bool) -> Response:
    return _page(
        bot, "gone", status=410 if expired else 404, expired=expired, days=bot.settings.retention_days
    )


def _page(
    bot: Bot, page: str, *, status: int = 200, refresh: int | None = None, **values: object
) -> Response:
    headers = HEADERS | ({"Refresh": str(refresh)} if refresh else {})
    return HTMLResponse(render(page, name=bot.settings.name, **values), status, headers)


def _places(active: Sequence[Job]) -> dict[int, int]:
    """Each queued job's place among those that wait for its pool, from 1."""
    waiting: Counter[str | None] = Counter()
    places = {}
    for job in active:
        waiting[job.pool] += job.state == "queued"
        places[job.id] = waiting[job.pool]
    return places


def _entry(job: Job, shown: bool, place: int = 0, wait: float | None = None) -> Entry:
    state = "waiting" if job.state == "queued" and job.offline else job.state
    if not shown:
        return Entry(job.id, state, place, wait)
    run, request = job.run, job.run.request
    return Entry(
        job.id,
        state,
        place,
        wait,
        Origin(
            job.link, f"{request.repo}#{request.number}", request.url, run.requester, run.line, job.target
        ),
        runner=job.runner or "",
        step=f"{job.step}: {job.detail}" if job.detail else job.step,
        headline=job.headline if job.reported else "",
        age=time.time() - (job.finished_at or job.queued_at),
    )


def _recent(session: Session) -> Sequence[Job]:
    newest = session.scalar(select(func.max(Job.id))) or 0
    query = select(Job).join(Run).options(defer(Job.report), contains_eager(Job.run).joinedload(Run.request))
    query = query.where(Job.id > newest - RECENT_WINDOW, Job.finished_at.is_not(None), Run.listed)
    return session.scalars(query.order_by(Job.id.desc()).limit(MAX_RECENT)).all()


def _runners(session: Session, active: Sequence[Job]) -> list[RunnerView]:
    pools = {pool.name: pool for pool in known_pools(session)}
    busy = {job.runner: job.id for job in active if job.state == "running"}
    views = []
    for token in session.scalars(select(RunnerToken).order_by(RunnerToken.name)):
        if token.seen_at and (pool := pools.get(token.pool or "")):
            silent = time.time() - token.seen_at
            health = "offline" if silent > OFFLINE_AFTER_SECONDS else "busy" if token.name in busy else "idle"
            views.append(RunnerView(token.name, pool.cpu, pool.labels, health, busy.get(token.name), silent))
    return views
