"""The real server between the GitHub stand-in and runners whose results a test dictates."""

import io
import secrets
import socket
import threading
import time
import zipfile

import httpx
from celery import Celery
from sqlalchemy import func, select

from app.bot.context import Bot
from app.demo.forge import wait_until
from app.hosting import Host
from app.settings import ServerSettings
from app.store.tables import Delivery, Job, Request
from app.store.tokens import issue_token
from workers.model import protocol
from workers.model.protocol import Claim, Claimant, Finish, Heartbeat, Hello, Orders, Welcome
from workers.model.queues import celery_config
from workers.model.results import LOG_FILE, RESULTS_FILE, Arm, Machine, Results, Row

SNIPPET = "```python\ndef bench_parse():\n    return 1\n```"
WAIT_SECONDS = 30


def command(flags="", snippet=SNIPPET):
    return f"@benchbot {flags}".strip() + f"\n{snippet}"


def next_second():
    """The forge's times are whole seconds, so this is what puts one act clearly after another."""
    time.sleep(1.01 - time.time() % 1)


def row(ratio=0.5, name="parse", arm="PR", **changes):
    verdict = "faster" if ratio < 0.99 else "slower" if ratio > 1.01 else "same"
    values = {"base": 100.0, "value": 100 * ratio, "base_error": 0.4, "error": 0.3, "verdict": verdict}
    interval = {"ratio": ratio, "low": ratio - 0.005, "high": ratio + 0.005}
    return Row(name=name, arm=arm, **values | interval | changes)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


class Server:
    def __init__(self, forge, folder, **settings):
        self.forge = forge
        self.port = 0
        from_forge = {
            name.removeprefix("BENCHBOT_").lower(): value for name, value in forge.settings().items()
        }
        self.options = (
            from_forge | {"data_dir": folder, "progress_seconds": 0, "writes_per_minute": 9999} | settings
        )
        self.http = httpx.Client(
            trust_env=False, limits=httpx.Limits(max_keepalive_connections=0), verify=False
        )
        self.start()

    def start(self):
        listener = socket.create_server(("127.0.0.1", self.port))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.bot = Bot.open(
            ServerSettings(_env_file=None, **{"public_url": self.url} | self.options), self.url
        )
        self._host = Host(self.bot, None)
        self._thread = threading.Thread(target=self._host.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_until(lambda: self._host.started)
        self.forge.hooks.url = None if self.bot.settings.poll else f"{self.url}/webhook"

    @property
    def leads(self):
        return "benchbot_leader 1.0" in self.http.get(f"{self.url}/metrics").text

    def stop(self):
        self._host.should_exit = True
        self._thread.join()
        self.bot.database.engine.dispose()

    def restart(self):
        self.stop()
        self.start()

    def count(self, table, *conditions):
        with self.bot.database.read() as session:
            return session.scalar(select(func.count()).select_from(table).where(*conditions))

    @property
    def jobs(self):
        return self.count(Job)

    def settle(self):
        """Returns once every webhook is handled and every reply is up to date."""

        def quiet():
            self.forge.hooks.flush()
            return not (
                self.count(Delivery, ~Delivery.handled) or self.count(Request, Request.stale_since > 0)
            )

        wait_until(quiet, WAIT_SECONDS, "the server to settle")

    def reply(self, thread):
        """The text of the thread's last reply."""
        self.settle()
        return thread.replies[-1].body

    def runner(self, *labels, emulated=False):
        return Runner(self, labels or ("linux", "x64", "amd"), emulated)


class Runner:
    """Takes its messages from the real queue and speaks the real runner API."""

    def __init__(self, server, labels, emulated):
        self.server = server
        self.name = secrets.token_hex(4)
        with server.bot.database.write() as session:
            self.token = issue_token(session, self.name)
        machine = Machine(
            cpu="Test CPU", cores=8, arch="x86_64", isa=("AVX2",), os="Linux", emulated=emulated
        )
        self.hello = Hello(labels=labels, machine=machine)
        self.greet()

    def greet(self):
        self.welcome = Welcome(**self.post(protocol.HELLO_PATH, self.hello).raise_for_status().json())

    def send(self, method, path, content, lease=""):
        headers = {"Authorization": f"Bearer {self.token}", protocol.LEASE_HEADER: lease}
        return self.server.http.request(method, self.server.url + path, content=content, headers=headers)

    def post(self, path, message, lease=""):
        return self.send("POST", path, message.model_dump_json(), lease)

    def next_message(self):
        settings = self.server.bot.settings
        celery = Celery(set_as_current=False, config_source=celery_config(None, settings.data_dir))
        with celery.connection_for_read() as connection:
            queue = celery.amqp.queues[self.welcome.queue](connection.default_channel)
            message = wait_until(lambda: queue.get(no_ack=True), WAIT_SECONDS, "a message")
        return message.payload[0][0]

    def claim(self, job_id, lease):
        claimant = Claimant(pool=self.welcome.pool, lease=lease)
        return self.post(protocol.CLAIM_PATH.format(job_id=job_id), claimant)

    def take(self):
        while True:
            job_id, lease = self.next_message(), secrets.token_hex(16)
            response = self.claim(job_id, lease)
            if response.status_code != 409:
                return HeldJob(self, job_id, lease, Claim(**response.raise_for_status().json()))


class HeldJob:
    def __init__(self, runner, job_id, lease, claim):
        self.runner, self.id, self.lease, self.claim, self.spec = runner, job_id, lease, claim, claim.spec

    @property
    def shas(self):
        """What each arm comes to, as git sees it."""
        repo = next(repo for repo in self.runner.server.forge.repos if repo.name.lower() == self.spec.repo)

        def resolve(commit):
            sha = commit.sha
            if commit.merge_base_with:
                sha = repo.bare.git("merge-base", sha, commit.merge_base_with)
            return repo.bare.git("rev-parse", f"{sha}~{commit.back}")

        return [arm.commit and resolve(arm.commit) for arm in self.spec.arms]

    def post(self, path, message):
        return self.runner.post(path.format(job_id=self.id), message, self.lease)

    def beat(self, **fields):
        return Orders(**self.post(protocol.HEARTBEAT_PATH, Heartbeat(**fields)).raise_for_status().json())

    def upload(self, content):
        return self.runner.send("PUT", protocol.ARTIFACT_PATH.format(job_id=self.id), content, self.lease)

    def finish(self, **fields):
        return self.post(protocol.FINISH_PATH, Finish(**fields))

    def archive(self, rows=None, failure=None, files=None):
        names = [arm.name for arm in self.spec.arms]
        results = Results(
            arms=[
                Arm(name=name, sha=sha, toolchain="CPython")
                for name, sha in zip(names, self.shas, strict=True)
            ],
            rows=[row(arm=names[-1])] if rows is None and failure is None else rows or (),
            machine=self.runner.hello.machine,
            failure=failure,
        )
        return zipped({RESULTS_FILE: results.model_dump_json(), LOG_FILE: "The whole log.\n"} | (files or {}))

    def complete(self, rows=None, failure=None, files=None):
        self.upload(self.archive(rows, failure, files)).raise_for_status()
        self.finish().raise_for_status()
        return self
