"""Runners' tokens. Only their digests are stored."""

import hashlib
import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store.tables import RunnerToken


def issue_token(session: Session, name: str) -> str:
    """A new token, which replaces any of the same name."""
    token = f"bbr_{secrets.token_urlsafe(32)}"
    session.merge(RunnerToken(name=name, digest=_digest(token)))
    return token


def runner_name(session: Session, token: str) -> str | None:
    return session.scalar(select(RunnerToken.name).where(RunnerToken.digest == _digest(token)))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
