"""Whether the server's settings, credentials and permissions are enough."""

from collections.abc import Iterator

from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.github.probe import Probe
from app.github.registration import PERMISSIONS
from app.operating.findings import Finding
from app.settings import ServerSettings

CHECK_URL = "Check BENCHBOT_GITHUB_API_URL: https://HOST/api/v3 for Enterprise Server, /api/v1 for Gitea."


def check_forge(settings: ServerSettings) -> Iterator[Finding]:
    # `serve --poll` starts in spite of the others.
    fatal = settings.model_copy(update={"poll": True}).problems()
    for problem in settings.problems():
        if problem in fatal:
            yield Finding("FAIL", "Settings", "The server will not start.", problem)
        else:
            yield Finding("warn", "Settings", "With no webhook secret, only `serve --poll` starts.", problem)
    if fatal:
        return
    probe = Probe(settings)
    try:
        login = probe.identity()
        kind = "the App" if settings.app_id else "the account"
        yield Finding("ok", "Credentials", f"They are those of {kind} {login}.")
        for repo in dict.fromkeys([*settings.repos, *settings.trackers]):
            yield _check_app(probe, repo) if settings.app_id else _check_token(probe, repo, login, settings)
    except ForgeUnavailableError as error:
        yield Finding("FAIL", "Credentials", str(error), CHECK_URL)
    except ForgeRefusedError as error:
        fix = (
            "Check that BENCHBOT_APP_ID and the key belong to the same App, and that the clock is right."
            if settings.app_id
            else "Put a new token in BENCHBOT_GITHUB_TOKEN. On Gitea it needs the scope read:user too."
        )
        yield Finding(
            "FAIL", "Credentials", f"The forge answered {error}.", CHECK_URL if error.missing else fix
        )


def _check_app(probe: Probe, repo: str) -> Finding:
    try:
        granted = probe.granted(repo)
    except ForgeRefusedError as error:
        if not error.missing:
            raise
        return Finding("FAIL", repo, "The App is not installed there.", "Install it from the App's page.")
    lacking = [
        f"{name}: {level}" for name, level in PERMISSIONS.items() if granted.get(name) not in (level, "write")
    ]
    if lacking:
        fix = "Add that under the App's permissions, then accept the change on its installation."
        return Finding("FAIL", repo, f"The App lacks {', '.join(lacking)}.", fix)
    if extra := [f"{name}: {level}" for name, level in granted.items() if PERMISSIONS.get(name) != level]:
        return Finding("warn", repo, f"The App does not need {', '.join(extra)}.", "Take that from it.")
    return Finding("ok", repo, "The App has the permissions that it needs.")


def _check_token(probe: Probe, repo: str, login: str, settings: ServerSettings) -> Finding:
    # Gitea tells others' permissions only to a repository's administrators.
    gitea = settings.github_api_url.endswith("/api/v1")
    fix = f"Check the name, give {login} {'admin' if gitea else 'write'} access, and let the token cover it."
    try:
        role = probe.role(repo, login)
    except ForgeRefusedError as error:
        return Finding("FAIL", repo, f"Asked what {login} may do, the forge answered {error}.", fix)
    if role in ("owner", "admin") or (role == "write" and not gitea):
        return Finding("ok", repo, f"{login} has {role} access.")
    return Finding("FAIL", repo, f"{login} has only {role} access.", fix)
