"""The stand-in, with GitHub's pages for registering an App from a manifest."""

import json
import secrets
from html import escape
from urllib.parse import parse_qs

from fastapi import HTTPException, Request
from fastapi.responses import HTMLResponse

from app.demo.forge import Forge
from app.demo.forge.auth import APP_ID, APP_SLUG, app_private_key


class ManifestForge(Forge):
    def __init__(self, folder):
        super().__init__(folder, app=True)
        # (organisation or None, manifest)
        self.registered = []
        self.codes = set()

    def _application(self):
        application = super()._application()

        @application.post("/settings/apps/new")
        @application.post("/organizations/{organization}/settings/apps/new")
        async def confirm(request: Request, state: str, organization: str | None = None):
            manifest = json.loads(parse_qs((await request.body()).decode())["manifest"][0])
            self.registered.append((organization, manifest))
            self.codes.add(code := secrets.token_hex())
            back = escape(f"{manifest['redirect_url']}?code={code}&state={state}")
            return HTMLResponse(f'<a href="{back}">Create GitHub App</a>')

        @application.post("/api/v3/app-manifests/{code}/conversions", status_code=201)
        def convert(code: str):
            if code not in self.codes:
                raise HTTPException(404, "Not Found")
            self.codes.remove(code)
            secret = {"pem": app_private_key().decode(), "webhook_secret": self.hooks.secret}
            return {"id": APP_ID, "html_url": f"{self.url}/apps/{APP_SLUG}", **secret}

        return application
