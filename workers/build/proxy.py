"""The setup step's only way out: tinyproxy, in a sandbox of its own, passing the allowed hosts alone."""

import os
import re
import socket
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from workers.build.log import JobLog
from workers.build.relay import MAX_CONNECTIONS, Relay
from workers.build.session import Command, Session
from workers.model.errors import JobError

PROGRAM = "tinyproxy"
HOST = re.compile(r"[a-z0-9][a-z0-9.-]*(:\d{1,5})?")
# On the loopback of the step's own network.
DOOR_PORT = 3128
VARIABLES = dict.fromkeys(
    ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{DOOR_PORT}"
)
START_SECONDS = 20
READ_LOG_BYTES = 4 << 20
MAX_NAMED_HOSTS = 10
CONFIG = """\
Listen 127.0.0.1
Port {port}
MaxClients {clients}
Timeout 600
LogLevel Info
Filter "{filter}"
FilterURLs On
FilterDefaultDeny Yes
"""
# The host alone: the rest of an address may be long, or hold a password.
REFUSED = re.compile(r'refused on filtered url "(?:http://)?(?:[^/"\n]*@)?([\w.:-]{1,100})')


class Proxy:
    def __init__(self, session: Session, folder: Path, hosts: Sequence[str], log: JobLog) -> None:
        """`session` has the machine's network and can read `folder`."""
        self._session = session
        self._log = log
        self._relay: Relay | None = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        rules, config = folder / "filter", folder / "config"
        rules.write_text("".join(f"{rule}\n" for host in hosts for rule in _rules(host)))
        config.write_text(CONFIG.format(port=self._port, clients=2 * MAX_CONNECTIONS, filter=rules))
        for file in (rules, config):
            file.chmod(0o644)
        self._output = tempfile.TemporaryFile(dir=session.spool)  # noqa: SIM115
        session.spawn(Command([PROGRAM, "-d", "-c", config]), *[self._output.fileno()] * 2).close()
        self._await_start()

    def serve(self, client: Session) -> None:
        """Until the client closes."""
        self._relay = Relay(client.take_door(), self._port)
        client.on_close = self._close

    def _await_start(self) -> None:
        # Its own word, because an answer on the port could come from another program.
        deadline = time.monotonic() + START_SECONDS
        while "Accepting connections" not in (said := self._said()):
            self._session.raise_if_stopped()
            if time.monotonic() > deadline or "Cannot start" in said:
                self._close()
                message = f"The runner's proxy, {PROGRAM}, did not start, so the setup step has no network."
                raise JobError("setup", message, self._session.quote(said))
            time.sleep(0.01)

    def _said(self) -> str:
        return os.pread(self._output.fileno(), READ_LOG_BYTES, 0).decode(errors="replace")

    def _close(self) -> None:
        self._session.close()
        if self._relay:
            self._relay.close()
        for host in list(dict.fromkeys(REFUSED.findall(self._said())))[:MAX_NAMED_HOSTS]:
            self._log.write(f"Refused {host}. The runner's operator can allow it with --allow-host.", "proxy")
        self._output.close()


def _rules(host: str) -> Iterator[str]:
    """Basic regular expressions for a plain request's address, and for the target of a TLS tunnel."""
    name, _, port = host.replace(".", r"\.").partition(":")
    yield f"^http://{name}:{port or 80}/"
    yield f"^{name}:{port or 443}$"
    if port in ("", "80"):
        yield f"^http://{name}/"
