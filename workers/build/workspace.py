"""One job's hold on a machine: its folders, log, sandboxes and limits."""

import fcntl
import os
import select
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Self

from workers.build import proxy
from workers.build.cache import BuildCache, Revision
from workers.build.locks import lock
from workers.build.log import JobLog
from workers.build.processes import kill_tree
from workers.build.sandbox import NOBODY, Access, hand_over, sandbox_command
from workers.build.scratch import scratch_folder
from workers.build.session import LAUNCHER, Exit, Session, Supervision
from workers.build.toolchains import find_toolchains
from workers.build.untrusted_files import open_inside
from workers.build.watchdog import Watchdog, ceilings
from workers.model.errors import JobCancelledError, JobError, Step
from workers.model.results import LOG_FILE, Note, Scalar
from workers.model.site import Site

Progress = Callable[[str, str], None]

WATCH_SECONDS = 0.2
COPY_BYTES = 1 << 20
# In the current folder, where the settings and the App's key are kept.
SECRET_FILES = (".env", "*.pem")


class Workspace:
    def __init__(self, site: Site, out: Path, progress: Progress, cancel: threading.Event) -> None:
        self.site = site
        self.out = out
        # Set when the job is cancelled or passes a limit.
        self.cancel = threading.Event()
        self.toolchains = find_toolchains(site.toolchains)
        self.notes: list[Note] = []
        self.seconds = {"build": 0.0, "measure": 0.0}
        # Set to leave the scratch folder in place for a day.
        self.keep = False
        self._progress = progress
        self._cancelled = cancel
        self._step: Step = "fetch"
        self._data_dir = site.data_dir.resolve()
        self._sessions: list[Session] = []
        self._writable: set[Path] = set()
        self._breach: str | None = None
        self._over = threading.Event()

    def __enter__(self) -> Self:
        limits = self.site.limits
        with ExitStack() as held:
            self._cache = BuildCache(self._data_dir, limits.cache_bytes, self.raise_if_stopped)
            held.enter_context(self._cache.in_use())
            self.scratch = held.enter_context(scratch_folder(self._data_dir / "jobs", lambda: self.keep))
            self.log = held.enter_context(closing(JobLog(self.out / LOG_FILE)))
            # A sandbox dies with the thread that started it, so one thread starts them all and outlasts them.
            self._parent = held.enter_context(ThreadPoolExecutor(1))
            self._watchdog = Watchdog(limits, self.scratch)
            hard = ceilings(limits, os.getuid() or NOBODY)
            self._supervision = Supervision(
                self.scratch,
                self.log,
                limits.log_bytes,
                hard,
                lambda: self._step,
                self.raise_if_stopped,
                self._review,
            )
            self._held = held.pop_all()
        # Measuring the disk can take long, and must not hold up a cancellation.
        self._watchers = [
            threading.Thread(target=self._watch, args=(check,), daemon=True)
            for check in (self._check_processes, self._check_disk)
        ]
        for watcher in self._watchers:
            watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            self._over.set()
            self._close_sessions()
            for watcher in self._watchers:
                watcher.join()

    @contextmanager
    def step(self, step: Step) -> Iterator[None]:
        """Account the time inside to a step."""
        self._step = step
        self.report("")
        with ExitStack() as turn:
            with self._timed("wait"):
                turn.enter_context(self._turn_on_the_machine(step))
            try:
                with self._timed(step):
                    yield
            except JobCancelledError:
                # git knows only that it was told to stop.
                self.raise_if_stopped()
                raise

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

    def cached(self, key: object, fill: Callable[[Path], None], revision: Revision | None = None) -> Path:
        """A folder that outlives the job. The key must hold all that affects it, its trust scope included."""
        return self._held.enter_context(self._cache.entry([self.toolchains.fingerprint, key], fill, revision))

    def session(self, name: str, access: Access, cwd: Path | None, env: Mapping[str, str]) -> Session:
        """A sandbox that ends with the job at the latest. It sees no variable of the runner's."""
        hosts = self.site.setup_hosts
        if not (access.network and self.site.sandbox) or hosts is None:
            return self._start(name, access, cwd, env)
        folder = self.folder("proxy")
        outside = self._start("proxy", Access(read=(folder,), network=True), None, {})
        gateway = proxy.Proxy(outside, folder, hosts, self.log)
        inside = replace(access, network=False)
        session = self._start(name, inside, cwd, {**env, **proxy.VARIABLES}, proxy.DOOR_PORT)
        gateway.serve(session)
        return session

    def wait_for(self, process: "subprocess.Popen[bytes]") -> None:
        """Wait for a trusted program outside the sandbox, ending it and its children if the job stops."""
        if process.poll() is not None:
            return
        ended = os.pidfd_open(process.pid)
        try:
            while not select.select([ended], [], [], WATCH_SECONDS)[0]:
                self.raise_if_stopped()
        except BaseException:
            kill_tree(process.pid)
            raise
        finally:
            os.close(ended)
            process.wait()

    def publish(self, folder: Path, path: Path | str, name: str) -> bool:
        """Copy a file that a sandbox made into the artifacts. False if `folder` holds no such file."""
        if Path(name).is_absolute() or ".." in Path(name).parts:
            return False
        source = open_inside(folder, path)
        if source is None:
            return False
        with source:
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            with (self.out / name).open("wb") as target:
                # A sparse file is far larger here than it was there.
                while chunk := source.read(COPY_BYTES):
                    self.raise_if_stopped()
                    target.write(chunk)
        return True

    def raise_if_stopped(self) -> None:
        if self._cancelled.is_set():
            raise JobCancelledError
        if self._breach:
            raise JobError(self._step, self._breach)

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self.seconds[name] = round(self.seconds.get(name, 0) + time.monotonic() - started, 3)

    def _turn_on_the_machine(self, step: Step) -> AbstractContextManager[None]:
        """Jobs on one machine may build side by side, but one that measures has it alone."""
        if self.site.machine_lock is None:
            return nullcontext()
        announced = False

        def waiting() -> None:
            nonlocal announced
            self.raise_if_stopped()
            if not announced:
                announced = True
                self.report("waiting for another job on this machine")

        return lock(self.site.machine_lock, fcntl.LOCK_EX if step == "measure" else fcntl.LOCK_SH, waiting)

    def _start(
        self, name: str, access: Access, cwd: Path | None, env: Mapping[str, str], door: int | None = None
    ) -> Session:
        self.raise_if_stopped()
        for path in (*access.read, *access.write, *access.replace.values()):
            # bubblewrap would follow a link that a build left, and show the sandbox where it leads.
            if path.is_relative_to(self._data_dir) and Path(os.path.realpath(path)) != path:
                raise JobError(self._step, f"{path.name} lies behind a symbolic link on {name}.")
            if path.parent == self._cache.mirrors:
                os.utime(path)
        tmp = self.folder("tmp")
        sandbox: list[str] = []
        if self.site.sandbox:
            tools = (*self.toolchains.folders, LAUNCHER)
            secrets = [path.resolve() for pattern in SECRET_FILES for path in Path().glob(pattern)]
            sandbox = sandbox_command(access, tools, tmp, (self._data_dir, *secrets))
        home = "/tmp" if sandbox else str(tmp)
        defaults = {
            "PATH": os.pathsep.join(self.toolchains.path),
            "LANG": "C.UTF-8",
            "HOME": home,
            "TMPDIR": home,
        }
        arguments = (name, sandbox, cwd or Path(home), {**defaults, **env}, tmp, self._supervision, door)
        session = self._parent.submit(Session, *arguments).result()
        self._sessions.append(session)
        self._writable.update(path for path in access.write if not path.is_relative_to(self.scratch))
        return session

    def _review(self, ended: Exit) -> None:
        """A command that ran into one of the kernel's ceilings may be over before the next look."""
        self._note_breach(self._watchdog.memory_breach(ended.peak or 0))
        if ended.code:
            self._note_breach(self._check_processes())
        self.raise_if_stopped()

    def _watch(self, check: Callable[[], str | None]) -> None:
        while not self._over.wait(WATCH_SECONDS):
            try:
                self._note_breach(check())
            except Exception as error:
                # A job must never go on unwatched.
                self._note_breach(f"The runner could not check the job's limits ({type(error).__name__}).")
            if self._breach or self._cancelled.is_set():
                self.cancel.set()
                self._close_sessions()

    def _note_breach(self, breach: str | None) -> None:
        if breach and not self._breach:
            self._breach = breach

    def _check_processes(self) -> str | None:
        return self._watchdog.breach(self._roots(), self.log.size)

    def _check_disk(self) -> str | None:
        return self._watchdog.disk_breach(self._roots(), {self.scratch, self.out, *self._writable})

    def _roots(self) -> list[int]:
        return [session.pid for session in self._sessions if session.open]

    def _close_sessions(self) -> None:
        for session in self._sessions:
            session.close()
