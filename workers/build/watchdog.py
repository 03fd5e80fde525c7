"""The limits on a job's whole process tree."""

import shutil
import subprocess
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from workers.model.site import GIB, Limits

LAST_FREE_BYTES = 64 << 20


class Watchdog:
    def __init__(self, limits: Limits, disk: Path) -> None:
        self._limits = limits
        self._disk = disk
        self._deadline = time.monotonic() + limits.job_seconds
        self._measure_disk_below = shutil.disk_usage(disk).free - limits.disk_bytes

    def breach(self, roots: Iterable[int], folders: Collection[Path], log_bytes: int) -> str | None:
        """The limit that the job has passed, as a sentence."""
        limits = self._limits
        if time.monotonic() > self._deadline:
            return f"The job passed its time limit of {limits.job_seconds:g} s."
        if log_bytes > limits.log_bytes:
            return f"The job printed more than {limits.log_bytes >> 20} MB."
        tasks = list(_walk(roots))
        if sum(threads for _, threads in tasks) > limits.processes:
            return f"The job ran more than {limits.processes} processes and threads at once."
        pids = [pid for pid, _ in tasks]
        # Forked processes share pages, so the cheap sum overcounts and the exact one decides.
        if _memory(pids, exact=False) > limits.memory_bytes < _memory(pids, exact=True):
            return f"The job used more than {limits.memory_bytes / GIB:.3g} GB of memory."
        return self._disk_breach(folders)

    def _disk_breach(self, folders: Collection[Path]) -> str | None:
        free = shutil.disk_usage(self._disk).free
        if free < LAST_FREE_BYTES:
            return "The runner's disk is full."
        # Walking the folders is slow, so it waits until the disk has lost enough for the job to be guilty.
        if free < self._measure_disk_below:
            room = self._limits.disk_bytes - disk_bytes(folders)
            if room < 0:
                return f"The job wrote more than {self._limits.disk_bytes / GIB:.3g} GB to disk."
            self._measure_disk_below = free - room
        return None


def disk_bytes(folders: Collection[Path]) -> int:
    listing = subprocess.run(["du", "-sck", "--", *folders], capture_output=True, text=True, errors="replace")
    return int(listing.stdout.splitlines()[-1].split()[0]) * 1024


def _walk(roots: Iterable[int]) -> Iterator[tuple[int, int]]:
    """(pid, threads) of each process below the roots. psutil would read all of /proc while we measure."""
    pending = list(roots)
    while pending:
        pid = pending.pop()
        with suppress(FileNotFoundError, ProcessLookupError):
            threads = list(Path(f"/proc/{pid}/task").iterdir())
            yield pid, len(threads)
            for thread in threads:
                with suppress(FileNotFoundError, ProcessLookupError):
                    pending += map(int, (thread / "children").read_text().split())


def _memory(pids: Iterable[int], exact: bool) -> int:
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            total += process.memory_full_info().pss if exact else process.memory_info().rss
    return total
