"""Built folders, kept between jobs and bounded in size."""

import fcntl
import hashlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from workers.build.watchdog import disk_bytes

LOCK_POLL_SECONDS = 0.02


class BuildCache:
    """An entry is a folder, a lock file and, once whole, a file with its size.

    The last two lie beside the folder, out of the sandbox's reach.
    """

    def __init__(self, root: Path, limit_bytes: int, raise_if_stopped: Callable[[], None]) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._root = root
        self._limit_bytes = limit_bytes
        self._raise_if_stopped = raise_if_stopped

    @contextmanager
    def entry(self, key: object, fill: Callable[[Path], None]) -> Iterator[Path]:
        """The folder for `key`, filled first if need be, and safe from pruning while in use."""
        # Names have one length, so that paths built into two arms' code take the same space.
        folder = self._root / hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()[:24]
        whole = folder.with_suffix(".size")
        with folder.with_suffix(".use").open("w") as use:
            self._lock(use, fcntl.LOCK_SH)
            with folder.with_suffix(".fill").open("w") as filling:
                self._lock(filling, fcntl.LOCK_EX)
                if not whole.exists():
                    self._fill(folder, fill)
            whole.touch()
            yield folder

    def prune(self) -> None:
        """Drop the entries used longest ago until the rest fit."""
        with (self._root / "prune").open("w") as pruning:
            fcntl.flock(pruning, fcntl.LOCK_EX)
            total = 0
            for whole in sorted(self._root.glob("*.size"), key=lambda file: -file.stat().st_mtime):
                total += int(whole.read_text() or 0)
                if total > self._limit_bytes:
                    self._drop(whole)

    def _fill(self, folder: Path, fill: Callable[[Path], None]) -> None:
        remove_tree(folder)
        folder.mkdir()
        try:
            fill(folder)
        except BaseException:
            remove_tree(folder)
            raise
        folder.with_suffix(".size").write_text(str(disk_bytes([folder])))

    def _drop(self, whole: Path) -> None:
        with whole.with_suffix(".use").open("w") as use:
            if _try_lock(use, fcntl.LOCK_EX):
                whole.unlink()
                remove_tree(whole.with_suffix(""))

    def _lock(self, file: IO[str], kind: int) -> None:
        while not _try_lock(file, kind):
            self._raise_if_stopped()
            time.sleep(LOCK_POLL_SECONDS)


def remove_tree(folder: Path) -> None:
    """Builds leave read-only folders (Go's module cache, for one), which rm alone refuses."""
    if folder.exists() and subprocess.run(["rm", "-rf", "--", folder], capture_output=True).returncode:
        subprocess.run(["chmod", "-R", "u+rwX", "--", folder], capture_output=True)
        subprocess.run(["rm", "-rf", "--", folder], check=True)


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
