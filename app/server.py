"""The server as a whole: its routes, and the background loops that run beside them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from app.bot.broker import Broker, BrokerUnavailableError
from app.bot.context import Bot
from app.bot.dispatch import Dispatcher
from app.bot.intake import handle_deliveries
from app.bot.jobs import NotYoursError
from app.bot.loop import Loop
from app.bot.publishing import Publisher
from app.github.errors import ForgeUnavailableError
from app.store.artifacts import BadArtifactError
from app.web.downloads import download_routes
from app.web.runner_api import runner_routes
from app.web.webhook import webhook_routes

_STATUSES: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    NotYoursError: 409,
    BadArtifactError: 422,
    BrokerUnavailableError: 503,
    ForgeUnavailableError: 503,
}


def create_app(bot: Bot) -> FastAPI:
    broker = Broker(bot.settings)
    loops = [
        Loop("intake", partial(handle_deliveries, bot)),
        Loop("dispatch", Dispatcher(bot, broker)),
        Loop("publish", Publisher(bot)),
    ]
    bot.database.commit_listeners += [loop.wake for loop in loops]

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        for loop in loops:
            loop.start()
        yield
        for loop in loops:
            await run_in_threadpool(loop.stop)

    app = FastAPI(lifespan=lifespan, openapi_url=None)
    for routes in (webhook_routes(bot), runner_routes(bot, broker), download_routes(bot.artifacts)):
        app.include_router(routes)
    for error, status in _STATUSES.items():
        app.add_exception_handler(error, partial(_explain, status))

    @app.get("/healthz")
    def health() -> dict[str, str]:
        with bot.database.read() as session:
            session.execute(select(1))
        return {"status": "ok"}

    return app


def _explain(status: int, _: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error) or error.__doc__}, status)
