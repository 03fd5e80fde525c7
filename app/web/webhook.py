"""POST /webhook: verify, store, answer. Everything else happens in the background."""

import asyncio
import hashlib
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from app.bot.context import Bot
from app.bot.inbox import may_concern, store
from app.github.events import Event, is_signed, parse_event
from app.web.bodies import limited_body
from app.web.metrics import Metrics

# GitHub sends nothing larger.
MAX_WEBHOOK_BYTES = 25 << 20
# Gitea signs a form's JSON and not its bytes, so that much is decoded before it is known to be genuine.
MAX_UNVERIFIED_FORM_BYTES = 1 << 20
# A body this small is read sooner than it could be handed to a thread.
MAX_INLINE_BYTES = 100_000
MAX_BATCH = 200


class _Batches:
    """Deliveries that arrive during one commit share the next, so a slow disk does not limit their rate."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._filling: list[tuple[str, Event]] = []
        self._commit: asyncio.Task[set[str]] | None = None
        self._turn = asyncio.Lock()

    async def add(self, guid: str, event: Event) -> bool:
        """Returns once the delivery is on disk. False if it was there already."""
        if self._commit is None or len(self._filling) >= MAX_BATCH:
            self._filling = []
            self._commit = asyncio.create_task(self._store(self._filling))
        self._filling.append((guid, event))
        return guid in await asyncio.shield(self._commit)

    async def _store(self, batch: list[tuple[str, Event]]) -> set[str]:
        async with self._turn:
            if batch is self._filling:
                self._commit = None
            return await run_in_threadpool(store, self._bot, batch)


def webhook_routes(bot: Bot, metrics: Metrics) -> APIRouter:
    routes = APIRouter()
    batches = _Batches(bot)

    @routes.post("/webhook", status_code=202)
    async def receive(request: Request) -> dict[str, bool]:
        headers = request.headers
        if "x-hub-signature-256" not in headers:
            raise HTTPException(401, "The delivery is not signed. Give the webhook a secret.")
        with metrics.webhook_seconds.time():
            body = await limited_body(request, MAX_WEBHOOK_BYTES)
            small = len(body) <= MAX_INLINE_BYTES
            event = (
                _verify(bot, headers, body) if small else await run_in_threadpool(_verify, bot, headers, body)
            )
            if event is None or not may_concern(bot.settings, event):
                return {"stored": False}
            guid = headers.get("x-github-delivery") or hashlib.sha256(body).hexdigest()
            return {"stored": await batches.add(guid, event)}

    return routes


def _verify(bot: Bot, headers: Headers, body: bytes) -> Event | None:
    secret, signature = bot.settings.webhook_secret, headers["x-hub-signature-256"]

    def genuine(content: bytes) -> bool:
        return secret is not None and is_signed(secret.get_secret_value(), content, signature)

    if not (genuine(body) or (len(body) <= MAX_UNVERIFIED_FORM_BYTES and genuine(_payload(body)))):
        raise HTTPException(401, "The signature does not match BENCHBOT_WEBHOOK_SECRET.")
    try:
        return parse_event(headers.get("x-github-event", ""), _payload(body))
    except ValueError as error:
        raise HTTPException(400, "The payload is not the JSON of this event.") from error


def _payload(body: bytes) -> bytes:
    if not body.startswith(b"payload="):
        return body
    return unquote_to_bytes(body.removeprefix(b"payload=").partition(b"&")[0].replace(b"+", b" "))
