"""A job's scratch folder, and the removal of those that other jobs left."""

import fcntl
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from workers.build.cache import remove_tree
from workers.build.locks import lock, try_lock

KEEP_SECONDS = 24 * 3600
KEPT_MARK = ".kept"


@contextmanager
def scratch_folder(jobs: Path, keep: Callable[[], bool]) -> Iterator[Path]:
    """A live job locks its folder, so one that is neither locked nor kept was a killed runner's."""
    jobs.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        with lock(jobs, fcntl.LOCK_EX, lambda: None):
            _sweep(jobs)
            folder = Path(tempfile.mkdtemp(dir=jobs, prefix=""))
            held.enter_context(try_lock(folder))
        try:
            yield folder
        finally:
            if keep():
                (folder / KEPT_MARK).touch()
            else:
                remove_tree(folder)


def _sweep(jobs: Path) -> None:
    for folder in jobs.iterdir():
        with try_lock(folder) as ended:
            mark = folder / KEPT_MARK
            if ended and not (mark.exists() and time.time() - mark.stat().st_mtime < KEEP_SECONDS):
                remove_tree(folder)
