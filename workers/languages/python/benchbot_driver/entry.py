"""Runs an entry point, and then ends the process whatever threads the snippet has left running."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def run(main: Callable[[], None]) -> None:
    status = 1
    try:
        main()
        status = 0
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            status = request.code or 0
        else:
            print(request.code, file=sys.stderr)
    except BaseException as error:
        show_without_driver_frames(error)
    finally:
        try:
            sys.stderr.flush()
            sys.stdout.flush()
        finally:
            os._exit(status)


def show_without_driver_frames(error: BaseException) -> None:
    trace = error.__traceback__
    while trace and not trace.tb_frame.f_code.co_filename.endswith("/snippet.py"):
        trace = trace.tb_next
    sys.__excepthook__(type(error), error.with_traceback(trace), trace)
