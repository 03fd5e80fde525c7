"""The job's log, and the lines of it that explain a failure."""

import re
import threading
from pathlib import Path

EXCERPT_LINES = 25
EXCERPT_LINE_LENGTH = 300
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,32}[A-Za-z]")
ERROR_LINE = re.compile(r"\berror\b[\[: ]|undefined reference|panicked at", re.IGNORECASE)


class JobLog:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a", encoding="utf-8", errors="replace")
        self._lock = threading.Lock()
        self.size = 0

    def write(self, text: str, source: str = "") -> None:
        """`source` names the arm, since arms build at the same time."""
        prefix = f"[{source}] " if source else ""
        entry = "".join(f"{prefix}{line}\n" for line in TERMINAL_CODES.sub("", text).splitlines())
        with self._lock:
            self.size += len(entry)
            self._file.write(entry)
            self._file.flush()

    def close(self) -> None:
        self._file.close()


def excerpt(output: str) -> str:
    """A compiler's first error is the cause; for anything else, the cause comes last."""
    lines = [line[:EXCERPT_LINE_LENGTH] for line in TERMINAL_CODES.sub("", output).strip().splitlines()]
    first = next((index for index, line in enumerate(lines) if ERROR_LINE.search(line)), len(lines))
    if "Traceback (most recent call last)" in output:
        first = len(lines)
    start = max(0, min(first - 2, len(lines) - EXCERPT_LINES))
    return "\n".join(lines[start : start + EXCERPT_LINES])


def cause(quoted: str) -> str:
    """The one line of an excerpt that says most."""
    lines = quoted.splitlines() or [""]
    first_error = next((index for index, line in enumerate(lines) if ERROR_LINE.search(line)), -1)
    if "Traceback (most recent call last)" in quoted:
        return lines[-1]
    return " ".join(lines[first_error:][:2]) if "panicked at" in lines[first_error] else lines[first_error]
