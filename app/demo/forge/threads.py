"""Issues and comments. Each change emits the event that GitHub would send."""

import itertools
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from app.demo.forge.repos import Repo

MAINTAINER = "maintainer"
MAX_BODY_CHARACTERS = 65_536

# The names are those of the webhook events.
Kind = Literal["issue_comment", "pull_request_review_comment", "pull_request_review"]
T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], seconds: float = 60, what: str = "the condition") -> T:
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what}.")
        time.sleep(0.01)
    return value


class Ids:
    """As on GitHub, ids do not fit in 32 bits, and comments of different kinds can share one."""

    def __init__(self) -> None:
        self._counters: dict[str, itertools.count[int]] = {}

    def take(self, kind: str) -> int:
        return next(self._counters.setdefault(kind, itertools.count(3_000_000_001)))


@dataclass(frozen=True)
class Event:
    name: str
    action: str
    sender: str
    thread: "Thread"
    comment: "Comment | None" = None
    extra: dict[str, Any] = field(default_factory=dict)


class Post:
    """What a description and a comment have in common."""

    def __init__(self, post_id: int, author: str, body: str) -> None:
        self.id = post_id
        self.author = author
        self.body = body
        self.created_at = self.updated_at = time.time()
        # Every text that it has had, oldest first.
        self.history = [body]
        # (login, content) pairs.
        self.reactions: list[tuple[str, str]] = []
        # Who edited it and when, newest first.
        self.edits: list[tuple[str, float]] = []
        self.node_id = f"N_{uuid.uuid4().hex}"

    def edit(self, body: str, by: str | None = None) -> None:
        changes = {} if body == self.body else {"body": {"from": self.body}}
        self.updated_at = time.time()
        self.edits.insert(0, (by or self.author, self.updated_at))
        self.history.append(body)
        self.body = body
        self.emit("edited", by or self.author, changes=changes)

    def emit(self, action: str, sender: str, **extra: Any) -> None:
        raise NotImplementedError


class Comment(Post):
    def __init__(self, thread: "Thread", kind: Kind, author: str, body: str, through_api: bool) -> None:
        super().__init__(thread.repo.ids.take(kind), author, body)
        self.thread = thread
        self.kind: Kind = kind
        self.through_api = through_api
        self.deleted = False
        self.head_sha = thread.head_sha

    def delete(self, by: str | None = None) -> None:
        if self.kind == "pull_request_review":
            raise ValueError("A submitted review cannot be deleted.")
        self.deleted = True
        self.emit("deleted", by or self.author)

    def emit(self, action: str, sender: str, **extra: Any) -> None:
        self.thread.repo.notify(Event(self.kind, action, sender, self.thread, self, extra))


class Thread(Post):
    """An issue. Its own text is the description."""

    event_name = "issues"
    head_sha = ""

    def __init__(self, repo: "Repo", title: str, author: str, body: str) -> None:
        super().__init__(repo.ids.take("thread"), author, body)
        self.repo = repo
        self.number = len(repo.threads) + 1
        self.title = title
        self.closed_at: float | None = None
        self._comments: list[Comment] = []

    @property
    def comments(self) -> list[Comment]:
        return [comment for comment in self._comments if not comment.deleted]

    @property
    def replies(self) -> list[Comment]:
        """What the bot posted. A login would not tell, since a personal token posts as its owner."""
        return [comment for comment in self.comments if comment.through_api]

    def comment(
        self, body: str, by: str = MAINTAINER, *, kind: Kind = "issue_comment", through_api: bool = False
    ) -> Comment:
        comment = Comment(self, kind, by, body, through_api)
        self._comments.append(comment)
        self.updated_at = comment.created_at
        comment.emit("submitted" if kind == "pull_request_review" else "created", by)
        return comment

    def wait_for_reply(
        self, wanted: str | Callable[[str], object] = "", *, after: Comment | None = None, seconds: float = 60
    ) -> Comment:
        """The first reply, later than `after`, whose text contains or satisfies `wanted`."""
        matches = (lambda body: wanted in body) if isinstance(wanted, str) else wanted
        start = self._comments.index(after) + 1 if after else 0

        def find() -> Comment | None:
            later = self._comments[start:]
            return next((reply for reply in self.replies if reply in later and matches(reply.body)), None)

        try:
            return wait_until(find, seconds, f"a reply with {wanted!r}")
        except TimeoutError as error:
            error.add_note("\n---\n".join(["The replies:", *(reply.body for reply in self.replies)]))
            raise

    def emit(self, action: str, sender: str, **extra: Any) -> None:
        self.repo.notify(Event(self.event_name, action, sender, self, extra=extra))
