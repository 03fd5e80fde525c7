"""Who is calling, and what they may do: personal tokens, App JWTs and installation tokens."""

import base64
import functools
import math
import secrets
import time
from dataclasses import dataclass

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.exceptions import HTTPException

from app.demo.forge.repos import Repo

APP_ID = 4242
APP_SLUG = "benchbot"
APP_LOGIN = f"{APP_SLUG}[bot]"
APP_PERMISSIONS = {
    "metadata": "read",
    "contents": "read",
    "issues": "write",
    "pull_requests": "write",
    "checks": "write",
}
LEVELS = {"read": 1, "write": 2}
MAX_JWT_SECONDS = 600


@functools.cache
def _app_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def app_private_key() -> bytes:
    return _app_key().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )


@dataclass
class Caller:
    login: str | None = None
    # The rest is set for an installation token alone.
    repos: tuple[str, ...] | None = None
    permissions: dict[str, str] | None = None
    expires_at: float = math.inf

    def require(self, repo: Repo, permission: str, level: str = "read") -> None:
        covered = self.repos is not None and repo.name in self.repos and repo.app_installed
        if repo.private and not covered and repo.role_of(self.login) == "none":
            raise HTTPException(404, "Not Found")
        if level == "read" and not repo.private:
            return
        if self.login is None:
            raise HTTPException(401, "Requires authentication")
        if self.permissions is not None and not (covered and _allows(self.permissions, permission, level)):
            raise HTTPException(403, "Resource not accessible by integration")


class Credentials:
    def __init__(self) -> None:
        self.callers: dict[str, Caller] = {}
        self.installation_token_seconds = 3600.0

    def personal_token(self, login: str) -> str:
        token = f"ghp_{secrets.token_hex(18)}"
        self.callers[token] = Caller(login)
        return token

    def installation_token(self, repos: list[Repo], permissions: dict[str, str] | None) -> str:
        permissions = permissions or APP_PERMISSIONS
        if not all(_allows(APP_PERMISSIONS, name, level) for name, level in permissions.items()):
            raise HTTPException(422, "The permissions requested are not granted to this installation.")
        # Longer than the 40 characters that tokens used to have.
        token = f"ghs_{APP_ID}_{secrets.token_urlsafe(90)}"
        names = tuple(repo.name for repo in repos)
        expires_at = time.time() + self.installation_token_seconds
        self.callers[token] = Caller(APP_LOGIN, names, {"metadata": "read", **permissions}, expires_at)
        return token

    def expire_installation_tokens(self) -> None:
        for caller in list(self.callers.values()):
            if caller.permissions is not None:
                caller.expires_at = 0

    def identify(self, authorization: str | None) -> Caller:
        if not authorization:
            return Caller()
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() == "basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        caller = self.callers.get(token)
        if caller is None or caller.expires_at < time.time():
            raise HTTPException(401, "Bad credentials")
        return caller


def verify_app(authorization: str | None) -> None:
    token = (authorization or "").removeprefix("Bearer ")
    try:
        claims = jwt.decode(token, _app_key().public_key(), ["RS256"], {"require": ["exp", "iat", "iss"]})
    except jwt.InvalidTokenError as error:
        raise HTTPException(401, "A JSON web token could not be decoded") from error
    if str(claims["iss"]) != str(APP_ID):
        raise HTTPException(401, "Integration not found")
    if claims["exp"] > time.time() + MAX_JWT_SECONDS:
        raise HTTPException(401, "'Expiration time' claim ('exp') is too far in the future")


def _allows(granted: dict[str, str], permission: str, level: str) -> bool:
    return LEVELS.get(granted.get(permission, ""), 0) >= LEVELS.get(level, 3)
