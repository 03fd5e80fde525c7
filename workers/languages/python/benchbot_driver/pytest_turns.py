"""A pytest plug-in under which pytest-benchmark's fixture is timed on request. PYTEST_DONT_REWRITE

After collecting it says `idle`. A request is then a JSON list of a test's id and the next one's. If that test
reaches `benchmark(...)`, it says `ready` and is timed as a snippet is, until another request ends the test.
Either way it then says `idle` again.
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


def take_turns(fixture: Any, function: Callable[..., object], /, *args: Any, **kwargs: Any) -> None:
    def loop(calls: int) -> None:
        for _ in repeat(None, calls):
            function(*args, **kwargs)

    def first_call() -> Callable[[int], None]:
        loop(1)
        return loop

    if not fixture._warmup and fixture._timer is time.perf_counter:
        collects = gc.isenabled()
        if fixture._disable_gc:
            gc.disable()
        # As pytest-benchmark does, so that coverage is not timed.
        sys.settrace(None)
        sys.setprofile(None)
        serve(first_call)
        if collects:
            gc.enable()
    end_test()


def end_test(*_: object, **__: object) -> None:
    pytest.skip("The first run has checked the result.")


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    fixture: Any = sys.modules["pytest_benchmark.fixture"].BenchmarkFixture
    fixture.__call__, fixture.pedantic = take_turns, end_test
    items = {item.nodeid: item for item in session.items}
    following = None
    with suppress(ConnectionError):
        while os.write(CHANNEL, b"idle\n") and (request := os.read(CHANNEL, MAX_REQUEST_BYTES)):
            item, following = map(items.get, json.loads(request))
            if item:
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    if following is None:
        # No fixture is left to tear down, and pytest-benchmark would go on to describe the machine.
        os._exit(0)
    return True
