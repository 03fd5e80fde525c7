"""A pytest plug-in under which pytest-benchmark's fixture is timed on request. PYTEST_DONT_REWRITE

After collecting it says `idle`. A request is then a JSON list of a test's id and the next one's. If that test
reaches `benchmark(...)`, it says `ready` and is timed as a snippet is, until another request lets it go on.
When the test has ended it says `idle` again.
"""

from __future__ import annotations

import gc
import json
import os
import stat
import sys
import time
from contextlib import suppress
from itertools import repeat

import pytest

from .heap import scatter_heap
from .serving import CHANNEL, serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_REQUEST_BYTES = 1 << 15

# A wrapper that closed the channel has left its number to some file of pytest's.
if not stat.S_ISSOCK(os.fstat(CHANNEL).st_mode):
    sys.exit("The command does not pass descriptor 3 on to pytest.")
os.set_inheritable(CHANNEL, False)
os.environ.pop("PYTEST_PLUGINS", None)
HEAP = scatter_heap(int(os.environ["BENCHBOT_SEED"]))


def take_turns(fixture: Any, function: Callable[..., object], /, *args: Any, **kwargs: Any) -> object:
    def loop(calls: int) -> None:
        # pytest-benchmark, too, lets garbage be collected between its rounds.
        pauses_collector = fixture._disable_gc and gc.isenabled()
        if pauses_collector:
            gc.disable()
        try:
            for _ in repeat(None, calls):
                function(*args, **kwargs)
        finally:
            if pauses_collector:
                gc.enable()

    def first_call() -> Callable[[int], None]:
        loop(1)
        return loop

    if not fixture._warmup and fixture._timer is time.perf_counter:
        # As pytest-benchmark does, so that coverage is not timed.
        sys.settrace(None)
        sys.setprofile(None)
        # A pool that is made on first use must see every core, and later tests may share it.
        loop(1)
        serve(first_call)
    # The rest of the test needs a result, and may undo what would otherwise affect later tests.
    return fixture.pedantic(function, args, kwargs)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    tool: Any = sys.modules["pytest_benchmark"]
    tool.fixture.BenchmarkFixture.__call__ = take_turns
    # Nobody reads this run's results, and describing the CPU for them takes longer than a round.
    tool.plugin.get_cpu_info = dict
    items = {item.nodeid: item for item in session.items}
    with suppress(ConnectionError):
        while os.write(CHANNEL, b"idle\n") and (request := os.read(CHANNEL, MAX_REQUEST_BYTES)):
            item, following = map(items.get, json.loads(request))
            if item:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    return True
