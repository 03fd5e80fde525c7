"""Whether the broker and the server can be reached, and how safely."""

import ssl
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from app.operating.findings import Finding
from app.settings import CommonSettings, RunnerSettings
from workers.model.protocol import Heartbeat
from workers.model.queues import celery_config
from workers.runner.client import NotOursError, ServerClient, ServerError, TokenRefusedError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
PRIVATE_CA = "With a private CA, set SSL_CERT_FILE to a bundle that holds it."


def check_secret_files(*files: Path | None) -> Iterator[Finding]:
    for file in files:
        if file and file.is_file() and file.stat().st_mode & 0o004:
            yield Finding("warn", "Secrets", f"Every user can read {file}.", f"chmod o-r {file}")


def check_broker(settings: CommonSettings) -> Iterator[Finding]:
    if not settings.broker_url:
        text = f"None is set, so the server and its runners must share {settings.data_dir}."
        yield Finding("ok", "Broker", text)
        return
    fix = (
        "Start Redis, and check the host, port and password in BENCHBOT_BROKER_URL. "
        "With a private CA, add ssl_ca_certs=FILE to its query."
    )
    try:
        address = urlsplit(settings.broker_url)
        if address.scheme not in ("redis", "rediss"):
            raise ValueError("its URL starts with neither redis:// nor rediss://")
        config = celery_config(settings.broker_url, settings.data_dir)
        with Celery(set_as_current=False, config_source=config).connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            tls = connection.ssl
    except (OperationalError, RedisError, OSError, ValueError) as error:
        # What cannot be parsed as a port may be a part of the password.
        cause = "its URL is malformed" if "Port" in str(error) else str(error).rstrip(".")
        yield Finding("FAIL", "Broker", f"Redis cannot be used: {cause}.", fix)
        return
    if isinstance(tls, dict) and tls.get("ssl_cert_reqs") == ssl.CERT_NONE:
        text = "Redis answers, but its certificate is not checked."
        yield Finding("FAIL", "Broker", text, "Remove ssl_cert_reqs from BENCHBOT_BROKER_URL.")
    elif not tls and address.hostname not in LOOPBACK:
        text = "Redis answers, without TLS."
        yield Finding("warn", "Broker", text, "Use rediss:// unless the network between is private.")
    else:
        yield Finding("ok", "Broker", f"Redis answers at {address.hostname}.")


def check_public_url(url: str) -> Iterator[Finding]:
    if not url:
        text = "None is set, so links in replies work on this machine only."
        yield Finding("warn", "Public address", text, "Set BENCHBOT_PUBLIC_URL.")
        return
    try:
        httpx.get(f"{url}/healthz", timeout=10).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        text = f"{url}/healthz does not answer ({type(error).__name__})."
        fix = "If `benchbot serve` is running, check its reverse proxy and BENCHBOT_PUBLIC_URL."
        yield Finding("warn", "Public address", text, fix)
    else:
        yield Finding("ok", "Public address", f"{url} answers.")


def check_server(settings: RunnerSettings) -> Iterator[Finding]:
    url, new_token = settings.server_url, "On the server, `benchbot token create NAME` prints one."
    if not settings.runner_token:
        yield Finding("FAIL", "Server", "BENCHBOT_RUNNER_TOKEN is not set.", new_token)
        return
    try:
        # No job has this id. Unlike a greeting, this does not announce a runner that is not there.
        ServerClient(url, settings.runner_token.get_secret_value().strip()).heartbeat(
            0, "doctor", Heartbeat()
        )
    except NotOursError:
        yield Finding("ok", "Server", f"{url} accepts this runner's token.")
    except TokenRefusedError as error:
        yield Finding("FAIL", "Server", str(error), new_token)
    except (ServerError, httpx.InvalidURL, OSError) as error:
        yield Finding("FAIL", "Server", str(error), f"Start it, and check BENCHBOT_SERVER_URL. {PRIVATE_CA}")
        return
    if urlsplit(url).scheme == "http" and urlsplit(url).hostname not in LOOPBACK:
        text = "The token travels without TLS."
        yield Finding("warn", "Server", text, "Use https:// unless the network between is private.")
