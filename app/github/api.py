"""Authenticated REST calls through PyGithub, with a token or as an App."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from github import Auth, Github, GithubException, RateLimitExceededException, UnknownObjectException
from github.Requester import Requester

from app.github.budget import WriteBudget
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.settings import ServerSettings

# Later versions drop a pull request's merge_commit_sha.
API_VERSION = "2022-11-28"
MAX_REMEMBERED_ANSWERS = 500

Answer = tuple[dict[str, Any], Any]


class _Clients(threading.local):
    """PyGithub's clients are not thread-safe, so each thread has its own, by repository."""

    def __init__(self) -> None:
        self.by_repo: dict[str, Requester] = {}


def credentials(settings: ServerSettings) -> Auth.Token | Auth.AppAuth:
    if settings.app_id and settings.private_key_file:
        return Auth.AppAuth(settings.app_id, settings.private_key_file.read_text())
    if settings.github_token:
        return Auth.Token(settings.github_token.get_secret_value())
    raise ValueError("There is neither a token nor an App.")


def connect(api_url: str, auth: Auth.Auth | None) -> Requester:
    # PyGithub's own retries would post a comment twice, and its pauses would delay every reply.
    return Github(
        auth=auth,
        base_url=api_url,
        api_version=API_VERSION,
        retry=None,
        seconds_between_requests=None,
        seconds_between_writes=None,
    ).requester


def message_of(error: GithubException) -> str:
    return str(error.data.get("message", ""))[:200] if isinstance(error.data, dict) else ""


class Api:
    def __init__(self, settings: ServerSettings) -> None:
        self._url = settings.github_api_url
        self._auth = credentials(settings)
        self._clients = _Clients()
        self._limited_until = 0.0
        self._remembered: dict[tuple[str, str], tuple[dict[str, Any], Answer]] = {}
        self.budget = WriteBudget(settings.writes_per_minute)
        self.is_app = isinstance(self._auth, Auth.AppAuth)

    def get(self, repo: str, path: str, **query: Any) -> Any:
        return self._call(repo, "GET", path, query)[1]

    def send(self, repo: str, verb: str, path: str, **fields: Any) -> Any:
        self.budget.spend()
        return self._call(repo, verb, path, None, fields or None)[1]

    def get_all(self, repo: str, path: str, **query: Any) -> Iterator[Any]:
        count = 0
        for page in itertools.count(1):
            paged = query | {"per_page": 100, "page": page}
            # Only a list that is polled has a query, and its first page is the one that changes.
            remember = page == 1 and bool(query)
            headers, items = (
                self.poll(repo, path, **paged) if remember else self._call(repo, "GET", path, paged)
            )
            yield from items
            count += len(items)
            # Some of Gitea's lists give only the total.
            more = 'rel="next"' in headers.get("link", "") or count < int(headers.get("x-total-count", 0))
            if not (items and more):
                return

    def poll(self, repo: str, path: str, **query: Any) -> Answer:
        """A GET that costs none of the rate limit while its answer stays the same."""
        asked, known = self._remembered.get((repo, path), (None, ({}, None)))
        condition = {"If-None-Match": known[0]["etag"]} if asked == query else None
        answer = self._call(repo, "GET", path, query, headers=condition)
        if answer[1] is None:
            return known
        if len(self._remembered) >= MAX_REMEMBERED_ANSWERS:
            self._remembered.clear()
        if "etag" in answer[0]:
            self._remembered[repo, path] = query, answer
        return answer

    def graphql(self, repo: str, query: str, **variables: Any) -> Any:
        with self._translated():
            return self._client(repo).graphql_query(query, variables)[1]["data"]

    def read_only_token(self, repo: str) -> str | None:
        """An hour's access to one repository's code. None with a personal token, which stays here."""
        if not isinstance(self._auth, Auth.AppAuth):
            return None
        scope = {"repositories": [repo.partition("/")[2]], "permissions": {"contents": "read"}}
        with self._translated():
            path = f"/app/installations/{self._installation(repo)}/access_tokens"
            return str(
                connect(self._url, self._auth).requestJsonAndCheck("POST", path, input=scope)[1]["token"]
            )

    def _call(
        self,
        repo: str,
        verb: str,
        path: str,
        query: dict[str, Any] | None,
        fields: dict[str, Any] | None = None,
        headers: dict[str, str] | None = None,
    ) -> Answer:
        with self._translated():
            return self._client(repo).requestJsonAndCheck(
                verb, f"/repos/{repo}{path}", query, headers, fields
            )

    def _client(self, repo: str) -> Requester:
        clients = self._clients.by_repo
        if repo not in clients or _is_uninstalled(clients[repo]):
            auth = self._auth
            clients[repo] = connect(
                self._url,
                auth
                if isinstance(auth, Auth.Token)
                else auth.get_installation_auth(self._installation(repo)),
            )
        return clients[repo]

    def _installation(self, repo: str) -> int:
        _, installation = connect(self._url, self._auth).requestJsonAndCheck(
            "GET", f"/repos/{repo}/installation"
        )
        return int(installation["id"])

    @contextmanager
    def _translated(self) -> Iterator[None]:
        if (wait := self._limited_until - time.time()) > 0:
            raise ForgeUnavailableError("The rate limit has not lifted yet.", wait)
        try:
            yield
        except OSError as error:  # which includes every error of requests
            raise ForgeUnavailableError(f"The forge did not answer: {type(error).__name__}.") from error
        except GithubException as error:
            if (limit := _rate_limit_seconds(error)) is not None:
                self._limited_until = time.time() + limit
                raise ForgeUnavailableError("The rate limit is used up.", limit) from error
            if error.status == 401:
                # The next call gets a new installation token.
                self._clients.by_repo.clear()
            message = message_of(error)
            if error.status == 401 or error.status >= 500:
                raise ForgeUnavailableError(f"The forge answered {error.status} {message}") from error
            raise ForgeRefusedError(error.status, message) from error


def _is_uninstalled(client: Requester) -> bool:
    """An App that is installed again has a new installation, and the old one's token cannot be renewed."""
    try:
        return not (client.auth and client.auth.token)
    except UnknownObjectException:
        return True


def _rate_limit_seconds(error: GithubException) -> float | None:
    headers = error.headers or {}
    if error.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
        return max(1.0, float(headers["x-ratelimit-reset"]) - time.time())
    return 60.0 if error.status == 429 or isinstance(error, RateLimitExceededException) else None
