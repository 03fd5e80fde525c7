"""The stand-in as a whole."""

from pathlib import Path
from typing import Self

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from app.demo.forge import api_accounts, api_code, api_comments, api_graphql, git_http
from app.demo.forge.auth import APP_ID, Credentials, app_private_key
from app.demo.forge.faults import Faults
from app.demo.forge.git import Files
from app.demo.forge.hooks import Delivery, Hooks
from app.demo.forge.payloads import Payloads
from app.demo.forge.repos import BOT, Repo
from app.demo.forge.state import State
from app.demo.forge.threads import Event, Ids
from app.demo.loopback import LoopbackServer


class Forge:
    def __init__(self, folder: Path, *, app: bool = False) -> None:
        self.folder = folder
        self.app = app
        self.repos: list[Repo] = []
        self.credentials = Credentials()
        self.hooks = Hooks()
        self.faults = Faults()
        self.token = self.credentials.personal_token(BOT)
        self._ids = Ids()
        self._server = LoopbackServer()
        self.url = self._server.url
        self.payloads = Payloads(self.url)
        self.api_url = self.payloads.api

    def __enter__(self) -> Self:
        self._server.start(self._application())
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        self.hooks.close()

    def create_repo(self, name: str, files: Files | None = None, *, private: bool = False) -> Repo:
        repo = Repo(self.folder, name, self._ids, self._notify, private)
        repo.push(files or {"README.md": f"# {name}\n"}, message="Start")
        self.repos.append(repo)
        return repo

    def clone_url(self, repo: Repo) -> str:
        return f"{self.url}/{repo.name}.git"

    def settings(self) -> dict[str, str]:
        """The variables that point a server at this forge and the repositories that it has now."""
        settings = {
            "BENCHBOT_GITHUB_API_URL": self.api_url,
            "BENCHBOT_WEBHOOK_SECRET": self.hooks.secret,
            "BENCHBOT_REPOS": ",".join(repo.name for repo in self.repos),
        }
        if not self.app:
            return settings | {"BENCHBOT_GITHUB_TOKEN": self.token}
        key_file = self.folder / "app.pem"
        key_file.parent.mkdir(parents=True, exist_ok=True)
        key_file.write_bytes(app_private_key())
        return settings | {"BENCHBOT_APP_ID": str(APP_ID), "BENCHBOT_PRIVATE_KEY_FILE": str(key_file)}

    def _notify(self, event: Event) -> None:
        self.hooks.send(Delivery(event.name, self.payloads.event(event, self.app)))

    def _application(self) -> FastAPI:
        application = FastAPI(openapi_url=None, exception_handlers={HTTPException: _explain})
        application.state.forge = State(self.repos, self.credentials, self.payloads)
        application.middleware("http")(self.faults.intercept)
        for routes in (
            api_accounts.user_routes,
            api_accounts.app_routes,
            api_code.routes,
            api_comments.routes,
        ):
            application.include_router(routes, prefix="/api/v3")
        application.include_router(api_graphql.routes)
        application.include_router(git_http.routes)
        return application


async def _explain(_: Request, error: HTTPException) -> Response:
    body = {"message": error.detail, "status": str(error.status_code)}
    return JSONResponse(body, error.status_code, error.headers)
