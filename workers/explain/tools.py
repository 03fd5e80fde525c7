"""Tools that parse what untrusted code wrote, and so run in its sandbox."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import IO

from workers.build.session import Command, Session
from workers.model.errors import JobError

MAX_LINE_BYTES = 1 << 20
QUOTED_BYTES = 4000


def output_lines(
    session: Session, command: Command, what: str, given: IO[bytes] | None = None
) -> Iterator[str]:
    """Standard output, which may be far larger than a log. `given` becomes descriptor 3."""
    with (
        tempfile.TemporaryFile(dir=session.spool) as out,
        tempfile.TemporaryFile(dir=session.spool) as errors,
    ):
        streams = [out.fileno(), errors.fileno()]
        if given:
            given.flush()
            os.lseek(given.fileno(), 0, os.SEEK_SET)
            streams.append(given.fileno())
        ended = session.wait(session.spawn(command, *streams))
        if ended.code:
            message = f"{what} {ended} on {session.name}."
            raise JobError("explain", message, session.quote(complaint_in(errors)))
        out.seek(0)
        for line in iter(partial(out.readline, MAX_LINE_BYTES), b""):
            yield line.decode(errors="replace").rstrip("\n")


def complaint_in(errors: IO[bytes]) -> str:
    return os.pread(errors.fileno(), QUOTED_BYTES, 0).decode(errors="replace")
