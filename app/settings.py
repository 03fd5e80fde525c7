"""Settings, from `BENCHBOT_*` variables or a `.env` file in the current folder."""

import shlex
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split_commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _split_pairs(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return {key: target for key, _, target in (pair.partition("=") for pair in _split_commas(value))}


def _split_commands(value: Any) -> Any:
    """`labels=command; labels=command`, with a shell's quoting."""
    if not isinstance(value, str):
        return value
    lexer = shlex.shlex(value, posix=True, punctuation_chars=";")
    lexer.whitespace_split, lexer.commenters = True, ""
    commands = {}
    for is_separator, group in groupby(lexer, lambda word: word == ";"):
        if not is_separator:
            first, *arguments = group
            labels, _, program = first.partition("=")
            if not (labels and program):
                raise ValueError("write each as LABELS=COMMAND, such as aws_arm64=/opt/start-arm")
            commands[labels.lstrip("-").lower()] = (program, *arguments)
    return commands


CommaSeparated = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
RepoName = Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")]


class CommonSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BENCHBOT_", env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    data_dir: Path = Field(default_factory=lambda: Path.home() / ".local/share/benchbot")
    # A Redis URL. Without one, the server and its runners must share `data_dir`.
    broker_url: str | None = Field(default=None, repr=False)

    @field_validator("data_dir")
    @classmethod
    def _make_absolute(cls, folder: Path) -> Path:
        return folder.expanduser().resolve()


class RunnerSettings(CommonSettings):
    server_url: str = "http://127.0.0.1:8000"
    runner_token: SecretStr | None = None


class ServerSettings(CommonSettings):
    # The mention, without its @.
    name: str = "benchbot"
    github_api_url: str = "https://api.github.com"
    github_token: SecretStr | None = None
    app_id: str | None = None
    private_key_file: Path | None = None
    webhook_secret: SecretStr | None = None
    repos: Annotated[tuple[RepoName, ...], NoDecode, BeforeValidator(_split_commas)] = ()
    # Logins that may start work without write permission.
    allowed_users: CommaSeparated = ()
    # "tracker=measured" pairs: commands in the first repository measure the second.
    trackers: Annotated[dict[RepoName, RepoName], NoDecode, BeforeValidator(_split_pairs)] = {}
    # The target of a command that names none. Empty means any pool.
    default_target: str = ""
    # Where links in replies point. When it is empty they point to the listening address, and say so.
    public_url: str = ""
    # Empty means a SQLite file in `data_dir`.
    database_url: str = Field(default="", repr=False)
    max_artifact_bytes: int = Field(default=2 << 30, gt=0)
    # A job whose runner is silent for this long goes back to the queue.
    lease_seconds: float = Field(default=60, gt=0)
    # The least time between two progress edits, over all replies. GitHub allows 500 writes an hour.
    progress_seconds: float = Field(default=10, ge=0)
    # A command that took longer also gets a comment that mentions the requester.
    ping_seconds: float = Field(default=120, ge=0)
    # GitHub allows 80.
    writes_per_minute: int = Field(default=75, gt=0)
    # Queued and running.
    jobs_per_user: int = Field(default=20, gt=0)
    # Comments are found by asking the forge, so no webhook is needed. `serve --poll` sets it.
    poll: bool = False
    poll_seconds: float = Field(default=5, gt=0)
    # With webhooks, how often the forge is asked for comments whose delivery was missed.
    catch_up_seconds: float = Field(default=300, gt=0)
    # From labels joined by `_` to the command that starts a machine with them.
    start_commands: Annotated[dict[str, tuple[str, ...]], NoDecode, BeforeValidator(_split_commands)] = Field(
        default={}, repr=False
    )
    # How long a machine gets to come online before its command is run again.
    start_seconds: float = Field(default=300, gt=0)
    retention_days: float = Field(default=90, gt=0)
    # Past this, the oldest zips and logs go early.
    max_stored_bytes: int = Field(default=20 << 30, gt=0)
    log_format: Literal["text", "json"] = "text"

    @field_validator("github_api_url", "public_url")
    @classmethod
    def _drop_final_slash(cls, url: str) -> str:
        return url.rstrip("/")

    @field_validator("name")
    @classmethod
    def _drop_at_sign(cls, name: str) -> str:
        return name.removeprefix("@")

    @property
    def served(self) -> list[str]:
        return sorted({repo.lower() for repo in (*self.repos, *self.trackers)})

    @property
    def secrets(self) -> list[str]:
        given = [secret.get_secret_value() for secret in (self.github_token, self.webhook_secret) if secret]
        passwords = [urlsplit(url or "").password for url in (self.broker_url, self.database_url)]
        return [*given, *filter(None, passwords)]

    def serves(self, repo: str) -> bool:
        return repo.lower() in self.served

    def measured_by_default(self, repo: str) -> str:
        """The repository that a command in `repo` measures unless it names another."""
        return {tracker.lower(): target for tracker, target in self.trackers.items()}.get(repo.lower(), repo)

    def problems(self) -> list[str]:
        """What keeps the server from starting."""
        problems = []
        if not (self.webhook_secret or self.poll):
            problems.append("Set BENCHBOT_WEBHOOK_SECRET to the webhook's secret, or pass --poll.")
        if not self.repos:
            problems.append("Set BENCHBOT_REPOS to the repositories to serve, such as owner/name.")
        if bool(self.github_token) == bool(self.app_id):
            problems.append("Set either BENCHBOT_GITHUB_TOKEN or BENCHBOT_APP_ID, but not both.")
        key = self.private_key_file
        if self.app_id and not (key and key.is_file() and b"PRIVATE KEY-----" in key.read_bytes()):
            problems.append("Set BENCHBOT_PRIVATE_KEY_FILE to the App's private key, a .pem file.")
        problems += [
            f"BENCHBOT_TRACKERS names {target}, so add it to BENCHBOT_REPOS."
            for target in self.trackers.values()
            if not self.serves(target)
        ]
        return problems


def without_server_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """For the server's child processes, which must not have its credentials."""
    server_only = ServerSettings.model_fields.keys() - RunnerSettings.model_fields.keys()
    withheld = {f"BENCHBOT_{name.upper()}" for name in server_only}
    return {name: value for name, value in environment.items() if name.upper() not in withheld}
