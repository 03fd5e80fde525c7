"""What became of each command, as its thread shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import httpx
from prometheus_client.parser import text_string_to_metric_families

from app.demo.forge import Comment
from app.demo.replies import download, is_final, zip_links
from benchmarks.faults.rig import Rig

GOOD = (
    "measured",
    "failed, as its suite does",
    "failed on a full disk",
    "failed, its runner lost three times",
)
BAD = ("lost", "answered twice", "stuck", "wrongly answered")


@dataclass(frozen=True)
class Asked:
    """The only command of its thread."""

    comment: Comment
    suite: str

    @property
    def pings(self) -> list[Comment]:
        return [reply for reply in self.comment.thread.replies if reply.body.startswith("@")]

    @property
    def replies(self) -> list[Comment]:
        return [reply for reply in self.comment.thread.replies if not reply.body.startswith("@")]

    @property
    def answered(self) -> bool:
        return any(is_final(reply.body) for reply in self.replies)

    def outcome(self, full_spans: Sequence[tuple[float, float]]) -> str:
        if len(self.replies) > 1 or len(self.pings) > 1:
            return "answered twice"
        if not self.answered:
            return "stuck" if self.replies else "lost"
        (reply,) = self.replies
        if not reply.body.startswith(("**Failed", "**Not run", "**Cancelled")):
            return "measured" if self.suite != "broken" and zip_links(reply.body) else "wrongly answered"
        if "went silent in each of 3" in reply.body:
            return "failed, its runner lost three times"
        if self.suite == "broken" and "status 3" in reply.body:
            return "failed, as its suite does"
        overlaps = any(
            start < reply.updated_at and self.comment.created_at < end for start, end in full_spans
        )
        return (
            "failed on a full disk"
            if overlaps and re.search("disk is full|No space left", reply.body)
            else "wrongly answered"
        )


def gauge(rig: Rig, name: str) -> float:
    text = httpx.get(f"{rig.url}/metrics", trust_env=False, timeout=30).raise_for_status().text
    family = next(family for family in text_string_to_metric_families(text) if family.name == name)
    return sum(sample.value for sample in family.samples)


def count_leaks(rig: Rig, asked: Sequence[Asked]) -> int:
    """Of the logs, replies and zips' files, those that hold a secret. A zip that does not open raises."""
    texts = [service.log.read_text() for service in (rig.server, *rig.runners)]
    for reply in (reply for each in asked for reply in each.replies):
        texts += reply.history
        for archive in map(download, zip_links(reply.body)):
            texts += [archive.read(name).decode(errors="replace") for name in archive.namelist()]
    secrets = [*rig.secrets, *rig.forge.credentials.callers]
    # The server hides a secret that reaches its log, but none should get that far.
    return ("[hidden]" in texts[0]) + sum(any(secret in text for secret in secrets) for text in texts)
