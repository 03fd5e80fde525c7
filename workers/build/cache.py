"""Built folders and git mirrors, kept between jobs and bounded in size."""

import fcntl
import hashlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from workers.build.locks import lock, try_lock
from workers.build.watchdog import disk_bytes
from workers.model.errors import JobError

# `compare` puts the working tree into its mirror shortly before its job starts.
MIRROR_GRACE_SECONDS = 600
# As many as a job has arms.
SLOTS_SEARCHED = 10


@dataclass(frozen=True)
class Revision:
    """Lets one entry follow a pull request from commit to commit."""

    name: str
    # Given the folder and the revision that it holds. False asks for it to be filled afresh.
    update: Callable[[Path, str], bool]

    @classmethod
    def by_refilling(cls, name: str | None, fill: Callable[[Path], None]) -> "Revision":
        """For a `fill` that skips what is still current in the folder."""

        def update(folder: Path, _: str) -> bool:
            fill(folder)
            return True

        return cls(name or "", update)


class BuildCache:
    """An entry is a folder, a lock file and, once whole, files with its revision and its size.

    The files lie beside the folder, out of the sandbox's reach.
    """

    def __init__(self, data_dir: Path, limit_bytes: int, raise_if_stopped: Callable[[], None]) -> None:
        self._root = data_dir / "builds"
        self.mirrors = data_dir / "mirrors"
        for folder in (self._root, self.mirrors):
            folder.mkdir(parents=True, exist_ok=True)
        self._limit_bytes = limit_bytes
        self._raise_if_stopped = raise_if_stopped

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Held for a whole job. No mirror is dropped meanwhile, and the cache is pruned afterwards."""
        self._drop_unfinished()
        try:
            with lock(self.mirrors, fcntl.LOCK_SH, lambda: None):
                yield
        finally:
            self._prune()

    @contextmanager
    def entry(self, key: object, fill: Callable[[Path], None], revision: Revision | None) -> Iterator[Path]:
        """The folder for `key`, filled first if need be, and safe from pruning while in use.

        A folder that holds another revision is updated, unless a job is using it. Then the next one is tried.
        """
        wanted = revision.name if revision else ""
        slot = next((n for n in range(SLOTS_SEARCHED) if _revision_in(self._folder(key, n)) == wanted), 0)
        while True:
            folder = self._folder(key, slot)
            use = folder.with_suffix(".use")
            with try_lock(use) as unused:
                if unused and _revision_in(folder) != wanted:
                    self._fill(folder, fill, revision)
            with lock(use, fcntl.LOCK_SH, self._raise_if_stopped):
                found = _revision_in(folder)
                if found == wanted:
                    folder.with_suffix(".size").touch()
                    yield folder
                    return
            slot += found is not None

    def _folder(self, key: object, slot: int) -> Path:
        # Names have one length, so that paths built into two arms' code take the same space.
        return self._root / hashlib.sha256(json.dumps([key, slot], default=str).encode()).hexdigest()[:24]

    def _fill(self, folder: Path, fill: Callable[[Path], None], revision: Revision | None) -> None:
        earlier = _revision_in(folder)
        folder.with_suffix(".size").unlink(missing_ok=True)
        try:
            if not (revision and earlier and revision.update(folder, earlier)):
                remove_tree(folder)
                folder.mkdir()
                fill(folder)
        except BaseException:
            remove_tree(folder)
            raise
        folder.with_suffix(".revision").write_text(revision.name if revision else "")
        folder.with_suffix(".size").write_text(str(disk_bytes([folder])))

    def _prune(self) -> None:
        """Drop what was used longest ago until the rest fits."""
        stock = []
        for whole in self._root.glob("*.size"):
            with suppress(FileNotFoundError):
                stock.append((whole.stat().st_mtime, int(whole.read_text() or 0), whole.with_suffix("")))
        for mirror in self.mirrors.glob("*.git"):
            with suppress(FileNotFoundError):
                used = max(path.stat().st_mtime for path in (mirror, *self.mirrors.glob(f"{mirror.name}.*")))
                stock.append((used, disk_bytes([mirror]), mirror))
        total = 0
        for used, size, folder in sorted(stock, reverse=True):
            total += size
            if total <= self._limit_bytes:
                continue
            if folder.parent == self._root:
                self._drop(folder, even_whole=True)
            elif time.time() - used > MIRROR_GRACE_SECONDS:
                self._drop_mirror(folder)

    def _drop_unfinished(self) -> None:
        for use in self._root.glob("*.use"):
            if not use.with_suffix(".size").exists():
                self._drop(use.with_suffix(""), even_whole=False)

    def _drop(self, folder: Path, even_whole: bool) -> None:
        whole, use = folder.with_suffix(".size"), folder.with_suffix(".use")
        with try_lock(use) as unused:
            if unused and (even_whole or not whole.exists()):
                whole.unlink(missing_ok=True)
                remove_tree(folder)
                folder.with_suffix(".revision").unlink(missing_ok=True)
                use.unlink()

    def _drop_mirror(self, mirror: Path) -> None:
        with try_lock(self.mirrors) as unused:
            if unused and mirror.exists():
                # Moved first, so that a runner killed here leaves no mirror with half its objects.
                dropped = self.mirrors / "dropped.git"
                if mirror != dropped:
                    remove_tree(dropped)
                    mirror.rename(dropped)
                remove_tree(dropped)


def _revision_in(folder: Path) -> str | None:
    """None unless the entry is whole."""
    with suppress(FileNotFoundError):
        if folder.with_suffix(".size").exists():
            return folder.with_suffix(".revision").read_text()
    return None


def copy_tree(source: Path, target: Path) -> None:
    copied = subprocess.run(
        ["cp", "-aT", "--reflink=auto", "--", source, target],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if copied.returncode:
        raise JobError("build", "The built files could not be copied.", copied.stderr[:1000])


def remove_tree(folder: Path) -> None:
    """Builds leave read-only folders (Go's module cache, for one), which rm alone refuses."""
    if folder.exists() and subprocess.run(["rm", "-rf", "--", folder], capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", "--", folder], capture_output=True)
        subprocess.run(["rm", "-rf", "--", folder], check=True)
