"""docker-compose.runner.yml and deploy/redis.conf, with real TLS on loopback under a private CA."""

import asyncio
import json
import shutil
import ssl
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest

from app.demo.example import COMMENT, open_example
from app.demo.fleet import Fleet
from app.demo.forge import Forge, wait_until
from app.demo.loopback import free_port
from app.demo.replies import is_final, results_at, zip_links
from tests.app.cli.command_line import ROOT, run
from tests.e2e.services import running
from tests.e2e.test_compose import PATH

pytestmark = pytest.mark.needs("openssl", "redis-server", "docker-compose", "bwrap")


def certify(folder):
    """ca.pem, and a certificate from it for 127.0.0.1."""
    new = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for command in (
        f"{new} -subj /CN=authority -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=server {leaf} -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


@contextmanager
def reverse_proxy(folder, port):
    async def copy(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(1 << 16):
                writer.write(chunk)
                await writer.drain()
        writer.close()

    async def carry(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, requests), copy(answers, writer))

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    with asyncio.Runner() as runner:
        server, loop = runner.run(asyncio.start_server(carry, "127.0.0.1", 0, ssl=context)), runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()


@contextmanager
def tls_redis(folder):
    port, config, log = str(free_port()), folder / "redis.conf", folder / "redis.log"
    text = (ROOT / "deploy/redis.conf").read_text().replace("/etc/redis", str(folder))
    config.write_text(text.replace("0.0.0.0", "127.0.0.1").replace("6380", port))
    assert subprocess.run(["redis-server", config], capture_output=True, timeout=30).returncode
    config.write_text(config.read_text().replace("requirepass", "requirepass password"))
    with log.open("w") as output, running(["redis-server", config], cwd=folder, stdout=output):
        wait_until(lambda: "Ready to accept" in log.read_text())
        yield f"rediss://:password@127.0.0.1:{port}/0"


def test_a_runner_works_over_tls_and_trusts_no_unknown_certificate(tmp_path):
    certify(tmp_path)
    trust = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    with ExitStack() as stack:
        forge = stack.enter_context(Forge(tmp_path / "forge"))
        pull = open_example(forge)
        broker = stack.enter_context(tls_redis(tmp_path))
        settings = forge.settings() | {"BENCHBOT_BROKER_URL": f"{broker}?ssl_ca_certs={tmp_path}/ca.pem"}
        fleet = stack.enter_context(Fleet(tmp_path / "server", settings))
        fleet.start_server()
        forge.hooks.url = fleet.webhook_url
        url = stack.enter_context(reverse_proxy(tmp_path, int(fleet.url.rpartition(":")[2])))
        token = run("token", "create", "far", cwd=tmp_path, BENCHBOT_DATA_DIR=tmp_path / "server/data").stdout

        far = tmp_path / "far"
        far.mkdir()
        shutil.copy(ROOT / "docker-compose.runner.yml", far)
        lines = f"BENCHBOT_SERVER_URL={url}\nBENCHBOT_BROKER_URL={broker}\nBENCHBOT_RUNNER_TOKEN={token}"
        (far / ".env").write_text(lines)
        compose = ["docker-compose", "-f", "docker-compose.runner.yml", "config", "--format", "json"]
        service = json.loads(subprocess.check_output(compose, cwd=far, env={"PATH": PATH}))["services"][
            "runner"
        ]
        env = service["environment"] | {"BENCHBOT_DATA_DIR": str(far), "PATH": PATH}

        def doctor(**more):
            return run("doctor", "--runner", cwd=far, **env | more).stdout

        assert doctor().count("CERTIFICATE_VERIFY_FAILED") == 2
        assert "FAIL" not in doctor(**trust)
        said = doctor(
            **trust,
            BENCHBOT_RUNNER_TOKEN="wrong",
            BENCHBOT_BROKER_URL=broker.replace("127.0.0.1", "localhost"),
        )
        assert "does not accept this runner's token" in said and "Hostname mismatch" in said

        stack.enter_context(running(service["command"], cwd=far, env=env | trust))
        wait_until((far / "runner/alive").exists, 120)
        pull.comment(COMMENT.replace("@benchbot", "@benchbot -docker").replace("[20, 500]", "[500]"))
        reply = pull.wait_for_reply(is_final, seconds=120)
        assert [row.verdict for row in results_at(*zip_links(reply.body)).rows] == ["faster"], reply.body
