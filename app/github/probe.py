"""Single calls for `setup` and `doctor`, which want each refusal as it is and never a retry."""

from typing import Any

from github import Auth, GithubException
from jwt import PyJWTError

from app.github.api import connect, credentials, message_of
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.settings import ServerSettings


def ask(api_url: str, auth: Auth.Auth | None, verb: str, path: str) -> Any:
    try:
        answer = connect(api_url, auth).requestJsonAndCheck(verb, path)[1]
    except OSError as error:
        raise ForgeUnavailableError(f"{api_url} did not answer ({type(error).__name__}).") from error
    except PyJWTError as error:
        raise ForgeRefusedError(401, "The private key cannot be read") from error
    except GithubException as error:
        raise ForgeRefusedError(error.status, message_of(error)) from error
    # PyGithub puts an answer that is not JSON under this key.
    if not isinstance(answer, dict) or answer.keys() == {"data"}:
        raise ForgeUnavailableError(f"{api_url} does not answer as an API does.")
    return answer


class Probe:
    """Reads as the bot, and changes nothing."""

    def __init__(self, settings: ServerSettings) -> None:
        self._url = settings.github_api_url
        self._auth = credentials(settings)

    def identity(self) -> str:
        if isinstance(self._auth, Auth.AppAuth):
            return str(self._get("/app")["slug"])
        return str(self._get("/user")["login"])

    def granted(self, repo: str) -> dict[str, str]:
        """The App's permissions where it is installed."""
        return dict(self._get(f"/repos/{repo}/installation")["permissions"])

    def role(self, repo: str, login: str) -> str:
        return str(self._get(f"/repos/{repo}/collaborators/{login}/permission")["permission"])

    def _get(self, path: str) -> Any:
        return ask(self._url, self._auth, "GET", path)
