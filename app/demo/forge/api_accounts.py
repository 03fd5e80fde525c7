"""REST routes about the caller and the App."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Request, Response
from starlette.exceptions import HTTPException

from app.demo.forge.auth import APP_ID, APP_PERMISSIONS, APP_SLUG, verify_app
from app.demo.forge.hooks import Delivery
from app.demo.forge.payloads import Json, account_id, timestamp
from app.demo.forge.state import Shared, found, paginate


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


@app_routes.get("/app/hook/deliveries")
def list_deliveries(request: Request, state: Shared) -> Response:
    return paginate(request, list(enumerate(state.hooks.deliveries, 1))[::-1], _describe)


@app_routes.post("/app/hook/deliveries/{number}/attempts", status_code=202)
def redeliver(state: Shared, number: int) -> Json:
    state.hooks.redeliver(found(dict(enumerate(state.hooks.deliveries, 1)).get(number)))
    return {}


def _describe(numbered: tuple[int, Delivery]) -> Json:
    number, delivery = numbered
    return {
        "id": number,
        "guid": delivery.guid,
        "event": delivery.event,
        "action": delivery.payload["action"],
        "redelivery": delivery.redelivery,
        "delivered_at": timestamp(delivery.sent_at),
        "status": "OK" if 200 <= delivery.status < 300 else "failed",
        "status_code": delivery.status,
    }
