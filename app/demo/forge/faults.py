"""GitHub's bad days, on request."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import JSONResponse


@dataclass
class Fault:
    # A regular expression, searched for in text such as "POST /api/v3/repos/owner/demo/issues/1/comments".
    request: str
    # How many more requests it will hit.
    times: int
    response: Callable[[], Response]
    # With a number, the request takes effect and the answer comes that many seconds later.
    hang_seconds: float | None = None


class Faults:
    def __init__(self) -> None:
        # Every request so far, as "METHOD /path".
        self.requests: list[str] = []
        self._faults: list[Fault] = []

    def fail(self, request: str = "", *, status: int = 502, times: int = 1) -> Fault:
        return self._add(Fault(request, times, lambda: JSONResponse({"message": "Server Error"}, status)))

    def rate_limit(
        self, request: str = "", *, seconds: int = 1, secondary: bool = False, times: int = 1
    ) -> Fault:
        def refuse() -> Response:
            if secondary:
                message = "You have exceeded a secondary rate limit."
                return JSONResponse({"message": message}, 403, {"retry-after": str(seconds)})
            reset = str(int(time.time()) + seconds)
            headers = {"x-ratelimit-limit": "5000", "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}
            return JSONResponse({"message": "API rate limit exceeded."}, 403, headers)

        return self._add(Fault(request, times, refuse))

    def time_out(self, request: str = "POST .*/comments$", *, seconds: float = 0, times: int = 1) -> Fault:
        """The request takes effect, but its caller gets a 504 after `seconds`, if it waits that long."""
        message = "We couldn't respond to your request in time."
        return self._add(Fault(request, times, lambda: JSONResponse({"message": message}, 504), seconds))

    def clear(self) -> None:
        self._faults.clear()

    async def intercept(self, request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        line = f"{request.method} {request.url.path}"
        self.requests.append(line)
        fault = next(
            (fault for fault in self._faults if fault.times and re.search(fault.request, line)), None
        )
        if fault is None:
            return await serve(request)
        fault.times -= 1
        if fault.hang_seconds is not None:
            await serve(request)
            await asyncio.sleep(fault.hang_seconds)
        return fault.response()

    def _add(self, fault: Fault) -> Fault:
        self._faults.append(fault)
        return fault
