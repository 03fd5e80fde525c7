"""One job's hold on a machine: its folders, log, sandboxes and limits."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Self

import psutil

from workers.build.cache import BuildCache, remove_tree
from workers.build.log import JobLog
from workers.build.sandbox import Access, hand_over, sandbox_command
from workers.build.session import LAUNCHER, Session, kill_tree
from workers.build.toolchains import find_toolchains
from workers.build.untrusted_files import open_inside
from workers.build.watchdog import Watchdog
from workers.model.errors import JobCancelledError, JobError, Step
from workers.model.results import LOG_FILE, Note, Scalar
from workers.model.site import Site

Progress = Callable[[str, str], None]

WATCH_SECONDS = 0.2
KEEP_SECONDS = 24 * 3600


class Workspace:
    def __init__(self, site: Site, out: Path, progress: Progress, cancel: threading.Event) -> None:
        self.site = site
        self.out = out
        self.cancel = cancel
        self.toolchains = find_toolchains()
        self.notes: list[Note] = []
        self.seconds = {"build": 0.0, "measure": 0.0}
        # Set to leave the scratch folder in place for a day.
        self.keep = False
        self._progress = progress
        self._step: Step = "fetch"
        self._data_dir = site.data_dir.resolve()
        self._sessions: list[Session] = []
        self._writable: set[Path] = set()
        self._breach: str | None = None
        self._over = threading.Event()
        self._held = ExitStack()

    def __enter__(self) -> Self:
        jobs = self._data_dir / "jobs"
        jobs.mkdir(parents=True, exist_ok=True)
        self.scratch = Path(tempfile.mkdtemp(dir=jobs, prefix=""))
        self.log = self._held.enter_context(closing(JobLog(self.out / LOG_FILE)))
        self._cache = BuildCache(
            self._data_dir / "builds", self.site.limits.cache_bytes, self.raise_if_stopped
        )
        # A sandbox dies with the thread that started it, so one thread starts them all and outlasts them.
        self._parent = self._held.enter_context(ThreadPoolExecutor(1))
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._watcher.join()
        self._close_sessions()
        self._cache.prune()
        self._held.close()
        if not self.keep:
            remove_tree(self.scratch)
        for folder in self.scratch.parent.iterdir():
            if folder.exists() and time.time() - folder.stat().st_mtime > KEEP_SECONDS:
                remove_tree(folder)

    @contextmanager
    def step(self, step: Step) -> Iterator[None]:
        """Account the time inside to a step."""
        self._step = step
        started = time.monotonic()
        self.report("")
        try:
            yield
        finally:
            self.seconds[step] = round(self.seconds.get(step, 0) + time.monotonic() - started, 3)

    def report(self, detail: str) -> None:
        self.raise_if_stopped()
        self.log.write(f"== {self._step} {detail}".rstrip())
        self._progress(self._step, detail)

    def note(self, kind: str, /, **args: Scalar) -> None:
        note = Note(kind=kind, args=args)
        if note not in self.notes:
            self.notes.append(note)

    def folder(self, purpose: str) -> Path:
        """A new scratch folder that a sandbox can be allowed to write to."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch, prefix=f"{purpose}-"))
        folder.chmod(0o755)
        hand_over(folder)
        return folder

    def cached(self, key: object, fill: Callable[[Path], None]) -> Path:
        """A folder that outlives the job. The key must hold all that affects it, its trust scope included."""
        return self._held.enter_context(self._cache.entry([self.toolchains.fingerprint, key], fill))

    def session(self, name: str, access: Access, cwd: Path | None, env: Mapping[str, str]) -> Session:
        """A sandbox that ends with the job at the latest. It sees no variable of the runner's."""
        self.raise_if_stopped()
        tmp = self.folder("tmp")
        sandbox: list[str] = []
        if self.site.sandbox:
            tools = (*self.toolchains.folders, LAUNCHER)
            sandbox = sandbox_command(access, tools, tmp, (self._data_dir, Path(".env").resolve()))
        home = "/tmp" if sandbox else str(tmp)
        defaults = {
            "PATH": os.pathsep.join(self.toolchains.path),
            "LANG": "C.UTF-8",
            "HOME": home,
            "TMPDIR": home,
        }
        limit = self.site.limits.log_bytes
        variables = {**defaults, **env}
        arguments = (name, sandbox, cwd or Path(home), variables, self.scratch, self.log, limit)
        session = self._parent.submit(Session, *arguments, self.raise_if_stopped).result()
        self._sessions.append(session)
        self._writable.update(path for path in access.write if not path.is_relative_to(self.scratch))
        return session

    def wait_for(self, process: "subprocess.Popen[bytes]") -> None:
        """Wait for a trusted program outside the sandbox, ending it and its children if the job stops."""
        try:
            while process.poll() is None:
                self.raise_if_stopped()
                time.sleep(0.01)
        except BaseException:
            kill_tree(psutil.Process(process.pid))
            process.wait()
            raise

    def publish(self, folder: Path, path: Path | str, name: str) -> bool:
        """Copy a file that a sandbox made into the artifacts. False if `folder` holds no such file."""
        source = open_inside(folder, path)
        if source is None:
            return False
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        with source, (self.out / name).open("wb") as target:
            shutil.copyfileobj(source, target)
        return True

    def raise_if_stopped(self) -> None:
        if self.cancel.is_set():
            raise JobCancelledError
        if self._breach:
            raise JobError(self._step, self._breach)

    def _watch(self) -> None:
        watchdog = Watchdog(self.site.limits, self.scratch)
        while not self._over.wait(WATCH_SECONDS):
            roots = [session.pid for session in self._sessions if session.open]
            self._breach = self._breach or watchdog.breach(
                roots, {self.scratch, *self._writable}, self.log.size
            )
            if self._breach or self.cancel.is_set():
                self._close_sessions()

    def _close_sessions(self) -> None:
        for session in self._sessions:
            session.close()
