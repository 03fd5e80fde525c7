"""Answers the runner's requests to time a loop."""

from __future__ import annotations

import os
from resource import RUSAGE_CHILDREN, RUSAGE_THREAD, getrusage
from time import perf_counter_ns, process_time_ns, thread_time_ns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

CHANNEL = 3


def scheduling(schedstat: int) -> tuple[int, int, int]:
    """CPU time of the process and its children, time waited for a core, and sleeps."""
    children = getrusage(RUSAGE_CHILDREN)
    cpu = process_time_ns() + int((children.ru_utime + children.ru_stime) * 1e9)
    return cpu, int(os.pread(schedstat, 100, 0).split()[1]), getrusage(RUSAGE_THREAD).ru_nvcsw


def serve(first_call: Callable[[], Callable[[int], object]]) -> None:
    """Until a request is not `run`. `first_call` makes one call, and returns the loop for later ones."""
    schedstat = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    loop: Callable[[int], object]

    def start(calls: int) -> None:
        nonlocal loop
        if calls:
            loop = first_call()
            loop(calls - 1)

    loop = start
    os.write(CHANNEL, b"ready\n")
    while (request := os.read(CHANNEL, 100)).startswith(b"run"):
        warm, calls = map(int, request.split()[1:])
        loop(warm)
        before = scheduling(schedstat)
        own, wall = thread_time_ns(), perf_counter_ns()
        loop(calls)
        wall, own = perf_counter_ns() - wall, thread_time_ns() - own
        cpu, waited, sleeps = (end - before[index] for index, end in enumerate(scheduling(schedstat)))
        os.write(CHANNEL, b"%d %d %d %d %d\n" % (wall, cpu, own, waited, sleeps))
    os.close(schedstat)
