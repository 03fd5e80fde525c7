"""Processes that can be killed and started again, and disks that can be filled."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from app.demo.forge import wait_until
from app.demo.loopback import free_port

POSTGRES = Path(
    shutil.which("postgres") or max(Path("/usr/lib/postgresql").glob("*/bin/postgres"), default="postgres")
)
START_SECONDS = 120


class Service:
    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        ready: str,
        settings: Mapping[str, str] | None = None,
        user: str | None = None,
    ) -> None:
        self.log = log
        self._command, self._ready, self._user = command, ready, user
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("BENCHBOT_")}
        self._environment = {**inherited, "no_proxy": "127.0.0.1", "LC_ALL": "C.UTF-8", **(settings or {})}

    def __enter__(self) -> "Service":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._offset = log.tell()
            self.process = subprocess.Popen(
                self._command,
                cwd=self.log.parent,
                env=self._environment,
                user=self._user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self) -> None:
        def ready() -> bool:
            self.check_alive()
            return self._ready.encode() in self.log.read_bytes()[self._offset :]

        wait_until(ready, START_SECONDS, f"{self._ready!r} in {self.log.name}")

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.log.stem} stopped by itself:\n{self.log.read_text()[-3000:]}")

    def kill(self) -> None:
        """The whole tree, as when a machine loses power."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGSTOP)
            children = psutil.Process(self.process.pid).children(recursive=True)
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            self.process.kill()
            self.process.wait()
            wait_until(lambda: all(map(_has_ended, children)), what="killed processes to end")

    def restart(self) -> None:
        self.kill()
        self.start()
        self.wait_until_ready()


def _has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def postgresql() -> Iterator[tuple[Service, str]]:
    """A new cluster on loopback, and its URL. PostgreSQL refuses to run as root."""
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory(prefix="benchbot-postgresql-") as name:
        folder = Path(name)
        if user:
            shutil.chown(folder, user)
        create = [POSTGRES.with_name("initdb"), "-D", "data", "-U", "bot", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(
            [*map(str, create), "--no-locale"], cwd=folder, user=user, check=True, capture_output=True
        )
        command = [str(POSTGRES), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        # With shared memory in files, a cluster that was killed leaves nothing outside its folder.
        command += ["-c", "dynamic_shared_memory_type=mmap"]
        with Service(command, folder / "postgresql.log", "ready to accept", user=user) as service:
            service.wait_until_ready()
            try:
                yield service, f"postgresql://bot@127.0.0.1:{port}/postgres"
            finally:
                service.process.send_signal(signal.SIGQUIT)
                service.process.wait()


def can_mount() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            with small_disk(Path(folder), 1):
                return True
        except (OSError, subprocess.CalledProcessError):
            return False


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder], check=True, capture_output=True
    )
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    """Only for a `small_disk`."""
    if not folder.is_mount():
        raise ValueError(f"{folder} is not a disk of its own.")
    with tempfile.TemporaryFile(dir=folder, buffering=0) as filler:
        with suppress(OSError):
            while filler.write(bytes(1 << 20)):
                pass
        yield
