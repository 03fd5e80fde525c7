"""What the stand-in's routes share, and how a request finds it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from app.demo.forge.auth import Caller, Credentials
from app.demo.forge.payloads import Json, Payloads
from app.demo.forge.repos import Pull, Repo
from app.demo.forge.threads import Thread

T = TypeVar("T")


@dataclass(frozen=True)
class State:
    repos: list[Repo]
    credentials: Credentials
    payloads: Payloads

    def repo(self, name: str) -> Repo:
        forks = [fork for repo in self.repos for fork in repo.forks.values()]
        return found(next((repo for repo in self.repos + forks if repo.name.lower() == name.lower()), None))


def found(value: T | None) -> T:
    if value is None:
        raise HTTPException(404, "Not Found")
    return value


async def _state(request: Request) -> State:
    state: State = request.app.state.forge
    return state


Shared = Annotated[State, Depends(_state)]


class RepoCall:
    """A request about one repository, by someone who may see it."""

    def __init__(self, request: Request, state: Shared, owner: str, name: str) -> None:
        self.request = request
        self.payloads = state.payloads
        self.caller: Caller = state.credentials.identify(request.headers.get("authorization"))
        self.repo = state.repo(f"{owner}/{name}")
        self.require("metadata")

    def require(self, permission: str, level: str = "read") -> None:
        self.caller.require(self.repo, permission, level)

    def require_thread(self, thread: Thread, level: str = "read") -> None:
        self.require("pull_requests" if isinstance(thread, Pull) else "issues", level)

    def thread(self, number: int, level: str = "read") -> Thread:
        thread = found(next((thread for thread in self.repo.threads if thread.number == number), None))
        self.require_thread(thread, level)
        return thread

    def pull(self, number: int) -> Pull:
        thread = self.thread(number)
        return found(thread if isinstance(thread, Pull) else None)

    def may_write(self) -> bool:
        installed = self.caller.permissions is not None
        return installed or self.repo.role_of(self.caller.login) in ("admin", "maintain", "write")


Call = Annotated[RepoCall, Depends()]


def paginate(request: Request, items: Sequence[T], render: Callable[[T], Json]) -> Response:
    size = min(int(request.query_params.get("per_page", 30)), 100)
    page, last = int(request.query_params.get("page", 1)), -(-len(items) // size)
    related = {"prev": page - 1, "next": page + 1, "last": last if page < last else 0}
    links = ", ".join(
        f'<{request.url.include_query_params(page=number)}>; rel="{relation}"'
        for relation, number in related.items()
        if 1 <= number <= last
    )
    body = [render(item) for item in items[(page - 1) * size : page * size]]
    response = JSONResponse(body, headers={"Link": links} if links else None)
    response.headers["ETag"] = tag = f'"{hashlib.sha256(response.body).hexdigest()}"'
    return Response(status_code=304) if request.headers.get("if-none-match") == tag else response
