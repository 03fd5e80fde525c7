"""Times one case on request."""

from __future__ import annotations

import os
import sys
from itertools import repeat

from .loading import arguments_of, axes_of, load_snippet
from .serving import CHANNEL, serve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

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


def main() -> None:
    symbol, case = sys.argv[3:]
    os.set_inheritable(CHANNEL, False)
    namespace = load_snippet()
    arguments = arguments_of(axes_of(namespace, symbol), int(case))
    serve(lambda: first_call(namespace[symbol], arguments))
