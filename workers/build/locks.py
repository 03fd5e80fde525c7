"""File locks between the jobs that share a data folder. The kernel frees those of a killed runner."""

import fcntl
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

POLL_SECONDS = 0.02


@contextmanager
def try_lock(path: Path, kind: int = fcntl.LOCK_EX) -> Iterator[bool]:
    """Whether the lock is held. `path` is a folder, or a file that its exclusive holder may remove."""
    handle = os.open(path, os.O_RDONLY | (0 if path.is_dir() else os.O_CREAT), 0o600)
    try:
        held = False
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(handle, kind | fcntl.LOCK_NB)
            held = os.path.samestat(os.fstat(handle), path.stat())
        yield held
    finally:
        os.close(handle)


@contextmanager
def lock(path: Path, kind: int, raise_if_stopped: Callable[[], None]) -> Iterator[None]:
    while True:
        with try_lock(path, kind) as held:
            if held:
                yield
                return
        raise_if_stopped()
        time.sleep(POLL_SECONDS)


def machine_lock() -> Path:
    """The temporary folder itself, which all runners and local runs share, whatever their data folders."""
    return Path(tempfile.gettempdir())
