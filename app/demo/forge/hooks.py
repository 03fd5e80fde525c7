"""Signed webhook deliveries, sent in order and never retried unless someone asks."""

import hashlib
import hmac
import json
import secrets
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

import httpx

from app.demo.forge.payloads import Json

DELIVERY_SECONDS = 10


@dataclass
class Delivery:
    event: str
    payload: Json
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    # 0 when nothing answered.
    status: int = 0


class Hooks:
    def __init__(self) -> None:
        # While this is None, events are recorded as failed deliveries, as if the bot were down.
        self.url: str | None = None
        self.form = False
        self.secret = secrets.token_hex(16)
        self.deliveries: list[Delivery] = []
        self._sender = ThreadPoolExecutor(1, "forge-hooks")
        self._client = httpx.Client(timeout=DELIVERY_SECONDS, trust_env=False)

    def send(self, delivery: Delivery) -> Delivery:
        self.deliveries.append(delivery)
        if self.url:
            self._sender.submit(self._post, self.url, self.form, delivery)
        return delivery

    def redeliver(self, delivery: Delivery) -> Delivery:
        return self.send(replace(delivery, status=0))

    def flush(self) -> None:
        """Returns once every delivery so far has been answered or has failed."""
        self._sender.submit(lambda: None).result()

    def close(self) -> None:
        self._sender.shutdown(cancel_futures=True)
        self._client.close()

    def _post(self, url: str, form: bool, delivery: Delivery) -> None:
        text = json.dumps(delivery.payload, ensure_ascii=False)
        body = (urlencode({"payload": text}) if form else text).encode()
        headers = {
            "Content-Type": "application/x-www-form-urlencoded" if form else "application/json",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-Hub-Signature-256": "sha256="
            + hmac.new(self.secret.encode(), body, hashlib.sha256).hexdigest(),
        }
        try:
            delivery.status = self._client.post(url, content=body, headers=headers).status_code
        except httpx.TransportError:
            delivery.status = 0
