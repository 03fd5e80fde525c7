"""The client of the server's runner API."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeVar

import httpx
from pydantic import ValidationError

from workers.model import protocol
from workers.model.base import Value
from workers.model.protocol import Claim, Claimant, Finish, Heartbeat, Hello, Orders, Welcome

REQUEST_SECONDS = 10
UPLOAD_SECONDS = 120
LONGEST_PAUSE_SECONDS = 2.0

T = TypeVar("T")
Answer = TypeVar("Answer", bound=Value)

log = logging.getLogger(__name__)


class ServerError(Exception):
    """A request to the server did not succeed."""


class UnreachableError(ServerError):
    """The same request may work later."""


class NotOursError(ServerError):
    """The job is finished, cancelled or with another runner."""


class TokenRefusedError(ServerError):
    """The runner's token is unknown or was revoked."""


class RejectedError(ServerError):
    """The same request would fail again."""


class ServerClient:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        # Without kept-alive connections, none can be closed by the server just as it is reused.
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=REQUEST_SECONDS,
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def hello(self, hello: Hello) -> Welcome:
        return self._parse(Welcome, self._post(protocol.HELLO_PATH, hello))

    def claim(self, job_id: int, claimant: Claimant) -> Claim:
        return self._parse(Claim, self._post(protocol.CLAIM_PATH.format(job_id=job_id), claimant))

    def heartbeat(self, job_id: int, lease: str, heartbeat: Heartbeat) -> Orders:
        return self._parse(
            Orders, self._post(protocol.HEARTBEAT_PATH.format(job_id=job_id), heartbeat, lease)
        )

    def upload(self, job_id: int, lease: str, archive: Path) -> None:
        with archive.open("rb") as content:
            path = protocol.ARTIFACT_PATH.format(job_id=job_id)
            self._send("PUT", path, content, "application/zip", lease, UPLOAD_SECONDS)

    def finish(self, job_id: int, lease: str, finish: Finish) -> None:
        self._post(protocol.FINISH_PATH.format(job_id=job_id), finish, lease)

    def _post(self, path: str, body: Value, lease: str = "") -> bytes:
        return self._send("POST", path, body.model_dump_json(), "application/json", lease, REQUEST_SECONDS)

    def _send(
        self, method: str, path: str, content: str | BinaryIO, kind: str, lease: str, seconds: float
    ) -> bytes:
        headers = {"Content-Type": kind} | ({protocol.LEASE_HEADER: lease} if lease else {})
        try:
            response = self._http.request(method, path, content=content, headers=headers, timeout=seconds)
        except httpx.RequestError as error:
            raise UnreachableError(f"{self.url} did not answer: {error!r}") from error
        status = response.status_code
        if response.is_success:
            return response.content
        if status == 401:
            raise TokenRefusedError(f"{self.url} does not accept this runner's token.")
        if status == 409:
            raise NotOursError("The job is not this runner's.")
        problem = UnreachableError if status >= 500 or status in (408, 429) else RejectedError
        raise problem(f"The server answered {status}: {response.text[:300]}")

    def _parse(self, model: type[Answer], content: bytes) -> Answer:
        try:
            return model.model_validate_json(content)
        except ValidationError as error:
            # The error would quote the answer, which may hold a token.
            message = (
                f"The server's {model.__name__} cannot be read. Do both run the same release of benchbot?"
            )
            raise RejectedError(message) from error


def persist(request: Callable[[], T], seconds: float, give_up: Callable[[], bool]) -> T:
    """Repeats a request while the server is unreachable, until `seconds` pass or `give_up` says so."""
    deadline, pause = time.monotonic() + seconds, 0.1
    while True:
        try:
            return request()
        except UnreachableError as error:
            if time.monotonic() > deadline or give_up():
                raise
            log.warning("Trying again. %s", error)
        time.sleep(pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
