"""A real server, Redis, database and runners, around the GitHub stand-in."""

from contextlib import ExitStack
from pathlib import Path

from app.children import BENCHBOT
from app.demo.forge import Forge
from app.demo.loopback import free_port
from app.settings import ServerSettings
from app.store.database import Database
from app.store.tokens import issue_token
from benchmarks.faults.services import Service, can_mount, postgresql, small_disk
from workers.build.sandbox import sandbox_problem

LEASE_SECONDS = 4
# The cheapest jobs that the engine has. The slow one outlasts its lease, and messages sent again.
CONFIG = """
[suites.quick]
run = "sleep 0.02"
[suites.slow]
run = "sleep 1"
[suites.broken]
run = "exit 3"
"""


class Rig:
    def __init__(self, folder: Path, stack: ExitStack, runners: int, use_postgresql: bool) -> None:
        self.forge = stack.enter_context(Forge(folder / "forge", app=True))
        self.repos = [
            self.forge.create_repo(f"owner/{name}", {".benchbot.toml": CONFIG}, private=name == "private")
            for name in ("public", "private")
        ]
        for repo in self.repos:
            repo.open_pull({"change.txt": ""})

        self.server_disk = folder / "server"
        self.runner_disks = [folder / f"runner-{number}" for number in range(runners)]
        self.has_small_disks = can_mount()
        for disk in (self.server_disk, *self.runner_disks) if self.has_small_disks else ():
            stack.enter_context(small_disk(disk, 128))
        self.database: Service | None = None
        database_url = ""
        if use_postgresql:
            self.database, database_url = stack.enter_context(postgresql())

        redis_port, password = free_port(), "fault-run-password"
        self.broker_url = f"redis://:{password}@127.0.0.1:{redis_port}/0"
        options = ["--bind", "127.0.0.1", "--port", str(redis_port), "--requirepass", password, "--save", ""]
        self.redis = stack.enter_context(
            Service(["redis-server", *options], folder / "redis.log", "Ready to")
        )

        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.webhook_url = f"{self.url}/webhook"
        settings = self.forge.settings() | {
            "BENCHBOT_DATA_DIR": str(self.server_disk),
            "BENCHBOT_DATABASE_URL": database_url,
            "BENCHBOT_BROKER_URL": self.broker_url,
            "BENCHBOT_PUBLIC_URL": self.url,
            "BENCHBOT_LEASE_SECONDS": str(LEASE_SECONDS),
            "BENCHBOT_CATCH_UP_SECONDS": "10",
            "BENCHBOT_PROGRESS_SECONDS": "1",
            "BENCHBOT_PING_SECONDS": "20",
            "BENCHBOT_WRITES_PER_MINUTE": "10000",
        }
        database = Database(
            ServerSettings(_env_file=None, data_dir=self.server_disk, database_url=database_url)
        )
        with database.write() as session:
            tokens = [issue_token(session, disk.name) for disk in self.runner_disks]
        database.engine.dispose()
        self.secrets = [*tokens, password, self.forge.hooks.secret]

        serve = [*BENCHBOT, "serve", f"--port={port}"]
        self.server = stack.enter_context(Service(serve, folder / "server.log", "Listening on", settings))
        self.sandboxed = not sandbox_problem()
        self.runners = [
            stack.enter_context(self._runner(disk, token))
            for disk, token in zip(self.runner_disks, tokens, strict=True)
        ]
        for service in (self.server, *self.runners):
            service.wait_until_ready()
        self.forge.hooks.url = self.webhook_url

    def _runner(self, disk: Path, token: str) -> Service:
        # Runners that shared a temporary folder would take turns, as those of one machine do.
        temporary = disk.with_suffix(".tmp")
        temporary.mkdir()
        settings = {
            "TMPDIR": str(temporary),
            "BENCHBOT_SERVER_URL": self.url,
            "BENCHBOT_RUNNER_TOKEN": token,
            "BENCHBOT_BROKER_URL": self.broker_url,
            "BENCHBOT_DATA_DIR": str(disk),
        }
        command = [*BENCHBOT, "runner", *([] if self.sandboxed else ["--no-sandbox"])]
        return Service(command, disk.with_suffix(".log"), "Ready in pool", settings)
