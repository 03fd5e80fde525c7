"""Walking and ending process trees. psutil's own walk reads all of /proc, which disturbs a measurement."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

MAX_SWEEPS = 20


def walk(roots: Iterable[int]) -> Iterator[tuple[int, int]]:
    """(pid, threads) of the roots and of each process below them."""
    pending = list(roots)
    while pending:
        pid = pending.pop()
        with suppress(OSError):
            threads = list(Path(f"/proc/{pid}/task").iterdir())
            yield pid, len(threads)
            for thread in threads:
                with suppress(OSError):
                    pending += map(int, (thread / "children").read_text().split())


def kill_tree(root: int) -> None:
    # The root goes last: without a sandbox, only it keeps orphans in the tree.
    for _ in range(MAX_SWEEPS):
        below = [pid for pid, _ in walk([root]) if pid != root]
        if not sum(map(_kill, below)):
            break
    _kill(root)


def _kill(pid: int) -> bool:
    """Whether the process was still alive."""
    try:
        process = psutil.Process(pid)
        alive = process.status() != psutil.STATUS_ZOMBIE
        process.kill()
    except psutil.NoSuchProcess:
        return False
    return alive
