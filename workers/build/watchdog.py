"""The limits on a job's whole process tree."""

import os
import shutil
import stat
import subprocess
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from workers.build.processes import walk
from workers.model.site import GIB, Limits

LAST_FREE_BYTES = 64 << 20
SPARE_PROCESSES = 256


def ceilings(limits: Limits, user: int) -> dict[str, int]:
    """What the kernel refuses outright, for a flood that is faster than the watchdog.

    They lie above the limits, so that it is normally the watchdog that ends a job, and says why.
    """
    tasks = psutil.process_iter(["uids", "num_threads"], ad_value=None)
    # The kernel counts all the threads of a user, not only the job's.
    others = sum(
        task.info["num_threads"] or 0 for task in tasks if task.info["uids"] and task.info["uids"][0] == user
    )
    return {
        "RLIMIT_CORE": 0,
        "RLIMIT_NPROC": others + limits.processes + SPARE_PROCESSES,
        # This counts what a process has asked for, which runtimes and thread stacks leave partly unused.
        "RLIMIT_DATA": 2 * limits.memory_bytes + GIB,
    }


class Watchdog:
    """Each check gives the limit that the job has passed as a sentence, or None."""

    def __init__(self, limits: Limits, disk: Path) -> None:
        self._limits = limits
        self._disk = disk
        self._deadline = time.monotonic() + limits.job_seconds
        self._free_at_start = shutil.disk_usage(disk).free
        self._measure_disk_below = self._free_at_start - limits.disk_bytes
        self._shared_at_start = psutil.virtual_memory().shared

    def breach(self, roots: Iterable[int], log_bytes: int) -> str | None:
        limits = self._limits
        if time.monotonic() > self._deadline:
            return f"The job passed its time limit of {limits.job_seconds:g} s."
        if log_bytes > limits.log_bytes:
            return f"The job printed more than {limits.log_bytes >> 20} MB."
        tasks = list(walk(roots))
        if sum(threads for _, threads in tasks) > limits.processes:
            return f"The job ran more than {limits.processes} processes and threads at once."
        pids = [pid for pid, _ in tasks]
        used = 0
        # Forked processes share pages, so the cheap sum overcounts and the exact one decides.
        if _memory(pids, exact=False) > limits.memory_bytes:
            used = _memory(pids, exact=True)
        # A file that lives in memory belongs to no process's total.
        if psutil.virtual_memory().shared - self._shared_at_start > limits.memory_bytes:
            used = max(used, self._nameless_bytes(pids, on_disk=False))
        return self.memory_breach(used)

    def memory_breach(self, used: float) -> str | None:
        limit = self._limits.memory_bytes
        return f"The job used more than {limit / GIB:.3g} GB of memory." if used > limit else None

    def disk_breach(self, roots: Iterable[int], folders: Collection[Path]) -> str | None:
        free = shutil.disk_usage(self._disk).free
        if free < LAST_FREE_BYTES:
            return "The runner's disk is full."
        # Walking the folders is slow, so it waits until the disk has lost enough for the job to be guilty.
        if free < self._measure_disk_below:
            used, complaints = _du(folders)
            used += self._nameless_bytes((pid for pid, _ in walk(roots)), on_disk=True)
            # A job that locks the runner out of its folders answers for all that the disk has lost.
            if "Permission denied" in complaints:
                used = max(used, self._free_at_start - free)
            room = self._limits.disk_bytes - used
            if room < 0:
                return f"The job wrote more than {self._limits.disk_bytes / GIB:.3g} GB to disk."
            self._measure_disk_below = free - room
        else:
            # Space that something else frees must not become the job's to fill.
            self._measure_disk_below = max(self._measure_disk_below, free - self._limits.disk_bytes)
        return None

    def _nameless_bytes(self, pids: Iterable[int], on_disk: bool) -> int:
        """The size of files that are open but in no folder."""
        device, sizes = self._disk.stat().st_dev, {}
        for pid in pids:
            with suppress(OSError):
                for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                    with suppress(OSError):
                        file = descriptor.stat()
                        if stat.S_ISREG(file.st_mode) and not file.st_nlink:
                            sizes[file.st_dev, file.st_ino] = file.st_blocks * 512
        return sum(size for (where, _), size in sizes.items() if (where == device) == on_disk)


def disk_bytes(folders: Collection[Path]) -> int:
    return _du(folders)[0]


def _du(folders: Collection[Path]) -> tuple[int, str]:
    command: list[str | Path] = ["du", "-sck", "--", *folders]
    listing = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env={**os.environ, "LC_ALL": "C"}
    )
    return int(listing.stdout.splitlines()[-1].split()[0]) * 1024, listing.stderr


def _memory(pids: Iterable[int], exact: bool) -> int:
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            size = process.memory_info().rss
            with suppress(psutil.AccessDenied):
                size = process.memory_full_info().pss if exact else size
            total += size
    return total
