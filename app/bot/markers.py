"""The hidden last line by which the bot knows its own comments. A login would not tell:
with a personal token, the bot and a maintainer are the same user."""

import re

_MARKER = re.compile(r"<!-- benchbot:[0-9a-f]{32}(-\d+)? -->$")


def reply_marker(secret: str) -> str:
    return f"<!-- benchbot:{secret} -->"


def ping_marker(secret: str, run_id: int) -> str:
    return f"<!-- benchbot:{secret}-{run_id} -->"


def marker_of(body: str) -> str:
    """Empty for a comment that has none, or only quotes one."""
    line = body.rstrip().rpartition("\n")[2]
    found = _MARKER.search(line)
    return found[0] if found and not line.lstrip().startswith(">") else ""


def is_marked(body: str) -> bool:
    return bool(marker_of(body))
