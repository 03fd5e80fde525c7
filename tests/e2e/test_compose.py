"""docker-compose.yml's own commands, settings and health checks, run as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from contextlib import ExitStack
from pathlib import Path

import pytest

from app.demo.example import COMMENT, open_example
from app.demo.forge import Forge, wait_until
from app.demo.loopback import free_port
from app.demo.replies import is_final, results_at, zip_links
from tests.e2e.services import running

pytestmark = pytest.mark.needs("docker-compose")

ROOT = Path(__file__).parents[2]
PATH = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"


def compose_config(folder, values):
    """As an operator would: fill in a copy of .env.example."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    text = (ROOT / ".env.example").read_text()
    for name, value in values.items():
        assert f"\n{name}=\n" in text
        text = text.replace(f"\n{name}=\n", f"\n{name}={value}\n")
    (folder / ".env").write_text(text)
    command = ["docker-compose", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"PATH": PATH}, capture_output=True, text=True)


class Service:
    """A service with this machine's addresses and folders in place of the container's."""

    def __init__(self, folder, name, values, ports):
        config = json.loads(compose_config(folder, values).stdout)["services"][name]
        data = folder / name
        data.mkdir(exist_ok=True)
        places = ports | {"/data": str(data), "0.0.0.0": "127.0.0.1"}
        places |= {"@redis": "@127.0.0.1", "//server": "//127.0.0.1"}
        places |= {
            mount["target"]: mount["source"] for mount in config.get("volumes", ()) if mount["type"] == "bind"
        }
        pattern = "|".join(map(re.escape, places))

        def local(text):
            # A value of the test's own may hold the digits of a port by chance.
            return text if text in values.values() else re.sub(pattern, lambda old: places[old[0]], text)

        self.command = [local(word) for word in config["command"]]
        kind, *check = map(local, config["healthcheck"]["test"])
        self._check = ["sh", "-c", *check] if kind == "CMD-SHELL" else check
        environment = {key: local(value) for key, value in config["environment"].items()}
        self.options = {"cwd": data, "env": environment | {"PATH": PATH, "HOME": str(Path.home())}}

    def healthy(self):
        return subprocess.run(self._check, capture_output=True, **self.options).returncode == 0

    def start(self, stack, *extra):
        assert not self.healthy()
        process = stack.enter_context(running([*self.command, *extra], **self.options))
        wait_until(lambda: process.poll() is not None or self.healthy(), what=f"{self.command} to be healthy")
        assert process.poll() is None
        return process


def test_redis_must_have_a_password(tmp_path):
    assert "Set REDIS_PASSWORD in .env" in compose_config(tmp_path, {}).stderr


@pytest.mark.needs("redis-server", "redis-cli", "bwrap")
def test_the_services_answer_a_comment_as_an_app(tmp_path):
    ports = {"8000": str(free_port()), "6379": str(free_port())}
    url = f"http://127.0.0.1:{ports['8000']}"
    with ExitStack() as stack:
        forge = stack.enter_context(Forge(tmp_path / "forge", app=True))
        pull = open_example(forge)
        pull.repo.private = True
        values = forge.settings() | {"BENCHBOT_PUBLIC_URL": url, "REDIS_PASSWORD": "password"}

        Service(tmp_path, "redis", values, ports).start(stack, "--bind", "127.0.0.1", "--port", ports["6379"])
        server = Service(tmp_path, "server", values, ports)
        server.start(stack)
        token = subprocess.check_output(["benchbot", "token", "create", "first"], text=True, **server.options)
        runner = Service(tmp_path, "runner", values | {"BENCHBOT_RUNNER_TOKEN": token.strip()}, ports)
        assert not forge.settings().keys() & runner.options["env"].keys()
        process = runner.start(stack)

        forge.hooks.url = f"{url}/webhook"
        pull.comment(COMMENT.replace("@benchbot", "@benchbot -docker").replace("[20, 500]", "[500]"))
        reply = pull.wait_for_reply(is_final, seconds=120)
        assert zip_links(reply.body), reply.body
        assert [row.verdict for row in results_at(*zip_links(reply.body)).rows] == ["faster"], reply.body
        process.terminate()
        assert process.wait(30) == 0
