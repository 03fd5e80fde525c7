"""The server's log: one line for each record, with the job's id where there is one, and no secret."""

import json
import logging
import re
from collections.abc import Iterable
from datetime import UTC, datetime

from app.settings import ServerSettings

# A runner's token and GitHub's tokens, whose length is not fixed.
_TOKENS = r"\b(?:bbr_|gh[psou]_|github_pat_)[\w.-]{16,}"
# Hiding anything shorter would garble ordinary words, and show the secret by where the gaps are.
MIN_SECRET_CHARACTERS = 8


class Formatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str], as_json: bool) -> None:
        super().__init__()
        known = [re.escape(secret) for secret in secrets if len(secret) >= MIN_SECRET_CHARACTERS]
        self._secret = re.compile("|".join([*known, _TOKENS]))
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = self._secret.sub("[hidden]", super().format(record))
        job = getattr(record, "job", None)
        if self._as_json:
            fields = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
            return json.dumps(fields | ({"job": job} if job else {}))
        # Indented, so that text from outside cannot pass for a record of its own.
        return f"{time} {record.levelname} {f'job={job} ' if job else ''}" + "\n  ".join(message.splitlines())


def configure_logging(settings: ServerSettings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings.secrets, settings.log_format == "json"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("app").setLevel(logging.INFO)
