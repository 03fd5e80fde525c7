"""Registering a GitHub App from a manifest."""

from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from app.github.probe import ask

PERMISSIONS = {
    "metadata": "read",
    "contents": "read",
    "issues": "write",
    "pull_requests": "write",
    "checks": "write",
}
EVENTS = ("issue_comment", "issues", "pull_request", "pull_request_review", "pull_request_review_comment")


@dataclass(frozen=True)
class NewApp:
    id: int
    install_url: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)


def manifest(name: str, public_url: str, redirect_url: str) -> dict[str, object]:
    return {
        "name": name,
        "url": public_url,
        "description": "Benchmarks a pull request against its base.",
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }


def form_url(api_url: str, organization: str | None, state: str) -> str:
    """Where a browser posts the manifest."""
    api = urlsplit(api_url)
    # Enterprise Server has its API under a path; GitHub's own hosts have it under a subdomain.
    host = api.netloc if api.path else api.netloc.removeprefix("api.")
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{api.scheme}://{host}{owner}/settings/apps/new?state={state}"


def redeem(api_url: str, code: str) -> NewApp:
    """The code works once."""
    app = ask(api_url, None, "POST", f"/app-manifests/{quote(code, safe='')}/conversions")
    return NewApp(app["id"], f"{app['html_url']}/installations/new", app["pem"], app["webhook_secret"])
