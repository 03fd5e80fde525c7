"""POST /webhook: verify, store, answer. Everything else happens in the background."""

import hashlib
from urllib.parse import unquote_to_bytes

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from app.bot.context import Bot
from app.bot.intake import accept
from app.github.events import is_signed, parse_event
from app.web.bodies import limited_body

# GitHub sends nothing larger.
MAX_WEBHOOK_BYTES = 25 << 20
# Gitea signs a form's JSON and not its bytes, so that much is decoded before it is known to be genuine.
MAX_UNVERIFIED_FORM_BYTES = 1 << 20


def webhook_routes(bot: Bot) -> APIRouter:
    routes = APIRouter()

    @routes.post("/webhook", status_code=202)
    async def receive(request: Request) -> dict[str, bool]:
        if "x-hub-signature-256" not in request.headers:
            raise HTTPException(401, "The delivery is not signed. Give the webhook a secret.")
        body = await limited_body(request, MAX_WEBHOOK_BYTES)
        return {"stored": await run_in_threadpool(_receive, bot, request.headers, body)}

    return routes


def _receive(bot: Bot, headers: Headers, body: bytes) -> bool:
    secret, signature = bot.settings.webhook_secret, headers["x-hub-signature-256"]

    def genuine(content: bytes) -> bool:
        return secret is not None and is_signed(secret.get_secret_value(), content, signature)

    if not (genuine(body) or (len(body) <= MAX_UNVERIFIED_FORM_BYTES and genuine(_payload(body)))):
        raise HTTPException(401, "The signature does not match BENCHBOT_WEBHOOK_SECRET.")
    try:
        event = parse_event(headers.get("x-github-event", ""), _payload(body))
    except ValueError as error:
        raise HTTPException(400, "The payload is not the JSON of this event.") from error
    guid = headers.get("x-github-delivery") or hashlib.sha256(body).hexdigest()
    return event is not None and accept(bot, guid, event)


def _payload(body: bytes) -> bytes:
    if not body.startswith(b"payload="):
        return body
    return unquote_to_bytes(body.removeprefix(b"payload=").partition(b"&")[0].replace(b"+", b" "))
