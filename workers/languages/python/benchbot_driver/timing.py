"""Times one case on request."""

from __future__ import annotations

import os
import sys
from itertools import repeat
from resource import RUSAGE_CHILDREN, RUSAGE_THREAD, getrusage
from time import perf_counter_ns, process_time_ns, thread_time_ns

from .loading import arguments_of, axes_of, load_snippet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

CHANNEL = 3
# Written out for each function, because unpacking a dictionary would cost more than a small benchmark.
LOOP = """
{prefix}def benchbot_loop(_calls, _function=_function, {defaults}):
    for _ in _repeat(None, _calls):
        {wait}_function({arguments})
"""


def first_call(function: Any, arguments: dict[str, Any]) -> Callable[[int], object]:
    """Makes one call, whose result shows which loop the later ones need."""
    result = function(**arguments)
    if type(result).__name__ in ("generator", "async_generator"):
        sys.exit("TypeError: the benchmark returns a generator, so calling it does no work; return a list")
    if not hasattr(type(result), "__await__"):
        return make_loop(function, arguments, waits=False)
    import asyncio

    events = asyncio.new_event_loop()
    asyncio.set_event_loop(events)
    events.run_until_complete(result)
    loop = make_loop(function, arguments, waits=True)
    return lambda calls: events.run_until_complete(loop(calls))


def make_loop(function: Any, arguments: dict[str, Any], waits: bool) -> Callable[[int], Any]:
    named = ", ".join(f"{name}={name}" for name in arguments)
    source = LOOP.format(prefix="async " * waits, wait="await " * waits, defaults=named, arguments=named)
    scope = {**arguments, "_function": function, "_repeat": repeat}
    exec(source, scope)
    loop: Callable[[int], Any] = scope["benchbot_loop"]
    return loop


def scheduling(schedstat: int) -> tuple[int, int, int]:
    """CPU time of the process and its children, time waited for a core, and sleeps."""
    children = getrusage(RUSAGE_CHILDREN)
    cpu = process_time_ns() + int((children.ru_utime + children.ru_stime) * 1e9)
    return cpu, int(os.pread(schedstat, 100, 0).split()[1]), getrusage(RUSAGE_THREAD).ru_nvcsw


def main() -> None:
    symbol, case = sys.argv[3:]
    os.set_inheritable(CHANNEL, False)
    schedstat = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
    namespace = load_snippet()
    arguments = arguments_of(axes_of(namespace, symbol), int(case))

    loop: Callable[[int], object]

    def start(calls: int) -> None:
        nonlocal loop
        if calls:
            loop = first_call(namespace[symbol], arguments)
            loop(calls - 1)

    loop = start
    os.write(CHANNEL, b"ready\n")
    while request := os.read(CHANNEL, 100):
        warm, calls = map(int, request.split()[1:])
        loop(warm)
        before = scheduling(schedstat)
        own, wall = thread_time_ns(), perf_counter_ns()
        loop(calls)
        wall, own = perf_counter_ns() - wall, thread_time_ns() - own
        cpu, waited, sleeps = (end - before[index] for index, end in enumerate(scheduling(schedstat)))
        os.write(CHANNEL, b"%d %d %d %d %d\n" % (wall, cpu, own, waited, sleeps))
    os._exit(0)
