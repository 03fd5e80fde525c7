"""REST routes about the caller and the App."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request
from starlette.exceptions import HTTPException

from app.demo.forge.auth import APP_ID, APP_PERMISSIONS, APP_SLUG, verify_app
from app.demo.forge.payloads import Json, account_id, timestamp
from app.demo.forge.state import Shared, found


def _require_app(request: Request) -> None:
    verify_app(request.headers.get("authorization"))


user_routes = APIRouter()
app_routes = APIRouter(dependencies=[Depends(_require_app)])


@user_routes.get("/user")
def get_user(request: Request, state: Shared) -> Json:
    caller = state.credentials.identify(request.headers.get("authorization"))
    if caller.login is None:
        raise HTTPException(401, "Requires authentication")
    if caller.permissions is not None:
        raise HTTPException(403, "Resource not accessible by integration")
    return state.payloads.user(caller.login)


@app_routes.get("/app")
def get_app() -> Json:
    return {"id": APP_ID, "slug": APP_SLUG, "name": APP_SLUG, "permissions": APP_PERMISSIONS}


@app_routes.get("/repos/{owner}/{name}/installation")
def get_installation(state: Shared, owner: str, name: str) -> Json:
    repo = state.repo(f"{owner}/{name}")
    account = state.payloads.user(found(repo.owner if repo.app_installed else None))
    return {"id": account["id"], "app_id": APP_ID, "account": account, "permissions": APP_PERMISSIONS}


@app_routes.post("/app/installations/{installation}/access_tokens", status_code=201)
def create_token(state: Shared, installation: int, wanted: Annotated[Json | None, Body()] = None) -> Json:
    wanted = wanted or {}
    repos = found([r for r in state.repos if r.app_installed and account_id(r.owner) == installation] or None)
    if keys := [*wanted.get("repositories", ()), *wanted.get("repository_ids", ())]:
        known = {repo.name.partition("/")[2].lower(): repo for repo in repos}
        known |= {str(repo.id): repo for repo in repos}
        if any(str(key).lower() not in known for key in keys):
            raise HTTPException(422, "A repository does not exist or is not accessible to the installation.")
        repos = [known[str(key).lower()] for key in keys]
    token = state.credentials.installation_token(repos, wanted.get("permissions"))
    caller = state.credentials.callers[token]
    return {
        "token": token,
        "expires_at": timestamp(caller.expires_at),
        "permissions": caller.permissions,
        "repository_selection": "selected" if keys else "all",
    }
