"""The hidden last line by which the bot knows its own comments. A login would not tell:
with a personal token, the bot and a maintainer are the same user."""

import re

from app.github.forge import last_line

_MARKER = re.compile(r"<!-- benchbot:[0-9a-f]{32}(-\d+)? -->$")


def reply_marker(secret: str) -> str:
    return f"<!-- benchbot:{secret} -->"


def ping_marker(secret: str, run_id: int) -> str:
    return f"<!-- benchbot:{secret}-{run_id} -->"


def is_marked(body: str) -> bool:
    return bool(_MARKER.search(last_line(body)))
