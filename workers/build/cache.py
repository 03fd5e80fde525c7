"""Built folders and git mirrors, kept between jobs and bounded in size."""

import fcntl
import hashlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workers.build.locks import lock, try_lock
from workers.build.watchdog import disk_bytes

# `compare` puts the working tree into its mirror shortly before its job starts.
MIRROR_GRACE_SECONDS = 600


class BuildCache:
    """An entry is a folder, two lock files and, once whole, a file with its size.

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
    def entry(self, key: object, fill: Callable[[Path], None]) -> Iterator[Path]:
        """The folder for `key`, filled first if need be, and safe from pruning while in use."""
        # Names have one length, so that paths built into two arms' code take the same space.
        folder = self._root / hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()[:24]
        whole = folder.with_suffix(".size")
        with lock(folder.with_suffix(".use"), fcntl.LOCK_SH, self._raise_if_stopped):
            with lock(folder.with_suffix(".fill"), fcntl.LOCK_EX, self._raise_if_stopped):
                if not whole.exists():
                    self._fill(folder, fill)
            whole.touch()
            yield folder

    def _fill(self, folder: Path, fill: Callable[[Path], None]) -> None:
        remove_tree(folder)
        folder.mkdir()
        try:
            fill(folder)
        except BaseException:
            remove_tree(folder)
            raise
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
                folder.with_suffix(".fill").unlink(missing_ok=True)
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


def remove_tree(folder: Path) -> None:
    """Builds leave read-only folders (Go's module cache, for one), which rm alone refuses."""
    if folder.exists() and subprocess.run(["rm", "-rf", "--", folder], capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", "--", folder], capture_output=True)
        subprocess.run(["rm", "-rf", "--", folder], check=True)
