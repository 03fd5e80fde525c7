"""Signed webhooks at a fixed rate, each on a new connection as GitHub sends them."""

import hashlib
import hmac
import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

SENDERS = 100


def send_deliveries(url: str, secret: str, payload: dict[str, Any], rate: int, seconds: int) -> list[float]:
    """Each one's seconds from when it was due, so that a stall counts in full. Infinite if it failed."""

    def send(number: int, due: float) -> float:
        comment = payload["comment"] | {"id": 10**12 + number}
        body = json.dumps(payload | {"comment": comment}).encode()
        headers = {
            "X-GitHub-Event": "issue_comment",
            "X-GitHub-Delivery": f"load-{number}",
            "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest(),
        }
        try:
            with closing(HTTPConnection(urlsplit(url).netloc, timeout=10)) as connection:
                connection.request("POST", "/webhook", body, headers)
                accepted = connection.getresponse().status == 202
        except (OSError, HTTPException):
            accepted = False
        return time.monotonic() - due if accepted else math.inf

    began, sent = time.monotonic(), []
    with ThreadPoolExecutor(SENDERS) as pool:
        for number in range(rate * seconds):
            due = began + number / rate
            time.sleep(max(0, due - time.monotonic()))
            sent.append(pool.submit(send, number, due))
    return [each.result() for each in sent]
