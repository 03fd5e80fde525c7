"""The server as a whole: its routes, and the background loops that run beside them."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import configure_mappers
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.background import Background
from app.bot.broker import Broker, BrokerUnavailableError
from app.bot.context import Bot
from app.bot.grammar.parser import parse_comment
from app.bot.jobs import NotYoursError
from app.bot.polling import start_watching
from app.github.errors import ForgeUnavailableError
from app.store.archives import BadArtifactError
from app.web.dashboard import dashboard_routes
from app.web.downloads import download_routes
from app.web.metrics import Metrics
from app.web.runner_api import runner_routes
from app.web.webhook import webhook_routes
from templates import replies

log = logging.getLogger(__name__)

_STATUSES: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    NotYoursError: 409,
    BadArtifactError: 422,
    BrokerUnavailableError: 503,
    ForgeUnavailableError: 503,
}


def create_app(bot: Bot) -> FastAPI:
    start_watching(bot)
    broker = Broker(bot.settings)
    background = Background(bot, broker)
    metrics = Metrics(bot, lambda: background.leading)
    _warm_up(bot)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        background.start()
        yield
        await run_in_threadpool(background.stop)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    app.include_router(webhook_routes(bot, metrics))
    for routes in (runner_routes(bot, broker), download_routes(bot), dashboard_routes(bot), metrics.routes()):
        app.include_router(routes)
    for error, status in _STATUSES.items():
        app.add_exception_handler(error, partial(_explain, status))
    for error in (OperationalError, OSError):
        app.add_exception_handler(error, _storage_failed)

    @app.get("/healthz")
    def health() -> dict[str, str]:
        with bot.database.read() as session:
            session.execute(select(1))
        return {"status": "ok"}

    return app


def _warm_up(bot: Bot) -> None:
    """Does now what the first comment would otherwise wait for."""
    configure_mappers()
    parse_comment(f"@{bot.settings.name} -linux\n```python\ndef bench_a(): pass\n```", bot.settings.name)
    replies.compile_templates()


def _explain(status: int, _: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error) or error.__doc__}, status)


def _storage_failed(_: Request, error: Exception) -> JSONResponse:
    log.warning("A request failed for want of storage: %s", getattr(error, "orig", error))
    cause = error.strerror if isinstance(error, OSError) else "its database is unavailable"
    return JSONResponse({"detail": f"The server cannot do this now: {cause}."}, 503)
