"""Reading files that untrusted code may have written, or swapped for links, pipes or giants."""

import os
import stat
from pathlib import Path
from typing import BinaryIO

from workers.model.errors import JobError

MAX_READ_BYTES = 256 << 20


def open_inside(folder: Path, path: Path | str) -> BinaryIO | None:
    """The regular file at `path`, or None if there is none or it leads out of `folder`."""
    try:
        handle = os.open(folder / path, os.O_PATH)
    except (OSError, ValueError):
        return None
    try:
        # The handle is checked, not the name, which a running process could change in between.
        opened = Path(f"/proc/self/fd/{handle}")
        if stat.S_ISREG(os.fstat(handle).st_mode) and opened.readlink().is_relative_to(folder):
            return opened.open("rb")
        return None
    except OSError:
        return None
    finally:
        os.close(handle)


def read_inside(folder: Path, path: Path | str, limit: int = MAX_READ_BYTES) -> bytes | None:
    file = open_inside(folder, path)
    if file is None:
        return None
    with file:
        if os.fstat(file.fileno()).st_size > limit:
            raise JobError("build", f"{Path(path).name} is larger than {limit >> 20} MB.")
        return file.read(limit)


def read_text_inside(folder: Path, path: Path | str) -> str:
    """Empty when there is no such file."""
    return (read_inside(folder, path) or b"").decode("utf-8-sig", errors="replace")
