"""The local pages of `benchbot setup`: one sends the manifest to GitHub, the other takes its answer."""

import json
import secrets
import threading
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, HTTPException
from fastapi.responses import HTMLResponse

from app.github import registration
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.operating.env_file import update_env, write_key
from templates.html import environment

ENV_FILE = ".env"
KEY_FILE = "app.pem"


@dataclass(frozen=True)
class Plan:
    name: str
    repos: tuple[str, ...]
    organization: str | None
    public_url: str
    api_url: str
    folder: Path


class Registration:
    def __init__(self, plan: Plan, own_url: str) -> None:
        self._plan = plan
        self._own_url = own_url
        # Other users of this machine, and other sites in the browser, can reach the port too.
        self._state = secrets.token_urlsafe(24)
        self._turn = threading.Lock()
        self.start_url = f"{own_url}/?state={self._state}"
        self.ended = threading.Event()
        self.install_url = ""
        self.problem = ""

    def application(self) -> FastAPI:
        application = FastAPI(openapi_url=None)
        application.get("/")(self._start)
        application.get("/registered")(self._registered)
        return application

    def _start(self, state: str = "") -> HTMLResponse:
        self._check(state)
        return self._page()

    def _registered(self, code: str, state: str = "") -> HTMLResponse:
        self._check(state)
        with self._turn:
            if not self.ended.is_set():
                self._redeem(code)
                self.ended.set()
        return self._page()

    def _check(self, state: str) -> None:
        if not secrets.compare_digest(state.encode(), self._state.encode()):
            raise HTTPException(403, "Open the whole link that benchbot setup printed.")

    def _redeem(self, code: str) -> None:
        plan = self._plan
        try:
            app = registration.redeem(plan.api_url, code)
            write_key(plan.folder / KEY_FILE, app.private_key)
            values = {
                "APP_ID": str(app.id),
                "PRIVATE_KEY_FILE": str(plan.folder / KEY_FILE),
                "WEBHOOK_SECRET": app.webhook_secret,
                "REPOS": ",".join(plan.repos),
                "PUBLIC_URL": plan.public_url,
                "GITHUB_API_URL": plan.api_url,
            }
            update_env(plan.folder / ENV_FILE, {f"BENCHBOT_{name}": value for name, value in values.items()})
        except (ForgeRefusedError, ForgeUnavailableError, OSError) as error:
            self.problem = (
                f"The App's settings were not saved: {str(error).rstrip('.')}. "
                "If GitHub lists the App, delete it there. Then run benchbot setup again."
            )
        else:
            self.install_url = app.install_url

    def _page(self) -> HTMLResponse:
        plan = self._plan
        manifest = registration.manifest(plan.name, plan.public_url, f"{self._own_url}/registered")
        page = environment().get_template("pages/setup.html.j2")
        return HTMLResponse(
            page.render(
                plan=plan,
                action=registration.form_url(plan.api_url, plan.organization, self._state),
                manifest=json.dumps(manifest),
                permissions=registration.PERMISSIONS,
                install_url=self.install_url,
                problem=self.problem,
            )
        )
