import os
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.workers.build.guards.jobs import ORDINARY_USER, Machine, alive
from workers.build.cache import remove_tree


def can_step_down():
    """Root's packages must load in the system's Python, which an ordinary user can reach."""
    if os.getuid() or not Path("/usr/bin/python3").exists():
        return False
    asked = subprocess.check_output(["/usr/bin/python3", "--version"], text=True)
    return asked.startswith(f"Python 3.{sys.version_info.minor}.")


USERS = {"root" if os.getuid() == 0 else "user": None} | ({"user": ORDINARY_USER} if can_step_down() else {})


def _machine(user):
    # pytest's own folders are closed to other users.
    made = Machine(Path(tempfile.mkdtemp()).resolve(), user)
    yield made
    for process in alive(made.started):
        process.kill()
        process.wait()
    remove_tree(made.folder)


@pytest.fixture(params=USERS.values(), ids=USERS.keys())
def machine(request):
    yield from _machine(request.param)


@pytest.fixture
def own_machine():
    """For what does not depend on the user."""
    yield from _machine(None)


@pytest.fixture
def listen():
    """Starts a web server on loopback. Its `heard` lists the paths that it was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.heard.append(self.path)
            self.send_response(200)
            self.end_headers()

    with ExitStack() as stack:

        def start():
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.heard, server.host = [], f"127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start
