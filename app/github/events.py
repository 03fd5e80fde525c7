"""Webhook payloads of GitHub and Gitea, reduced to the events that matter here."""

import hashlib
import hmac
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AliasPath, BaseModel, Field, TypeAdapter

from workers.model.base import Value

CommentKind = Literal["comment", "line", "review", "description"]
CommentAction = Literal["created", "edited", "deleted"]


class Thread(Value):
    repo: str
    number: int
    is_pull: bool
    title: str
    private: bool


class CommentEvent(Value):
    thread: Thread
    kind: CommentKind
    id: str
    action: CommentAction
    # Who acted. On an edit, that need not be the author.
    sender: str
    author: str | None
    body: str
    previous_body: str = ""
    url: str
    written_at: float
    # False when the bot cannot tell that the sender wrote the command.
    attributed: bool = True

    @property
    def source(self) -> str:
        return f"{self.kind}/{self.id}"


class PushEvent(Value):
    """A PR has a new head."""

    thread: Thread
    action: Literal["pushed"] = "pushed"
    head_sha: str
    pushed_at: float


Event = CommentEvent | PushEvent
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="action")])


class _User(BaseModel):
    login: str


class _Text(BaseModel):
    """A comment, review, issue or PR."""

    id: int | None = None
    number: int = 0
    title: str = ""
    body: str | None = None
    content: str | None = None  # the body of a Gitea review
    user: _User | None = None
    html_url: str = ""
    updated_at: datetime | None = None
    submitted_at: datetime | None = None  # all that a review has
    pull_request: object = None
    head_sha: str = Field(default="", validation_alias=AliasPath("head", "sha"))

    @property
    def written_at(self) -> float:
        moment = self.updated_at or self.submitted_at
        return moment.timestamp() if moment else 0


class _Before(BaseModel):
    text: str | None = Field(default=None, alias="from")


class _Changes(BaseModel):
    body: _Before | None = None


class _Repository(BaseModel):
    full_name: str
    private: bool = False


class _Payload(BaseModel):
    action: str
    repository: _Repository
    sender: _User
    issue: _Text | None = None
    pull_request: _Text | None = None
    comment: _Text | None = None
    review: _Text | None = None
    changes: _Changes | None = None


_KINDS: dict[str, CommentKind] = {
    "issue_comment": "comment",
    "pull_request_review_comment": "line",
    "pull_request_review": "review",
    "issues": "description",
    "pull_request": "description",
    # Gitea's names for a review.
    "pull_request_comment": "review",
    "pull_request_approved": "review",
    "pull_request_rejected": "review",
}
_ACTIONS: dict[str, CommentAction] = {
    "created": "created",
    "opened": "created",
    "submitted": "created",
    "reviewed": "created",
    "edited": "edited",
    "deleted": "deleted",
}


def is_signed(secret: str, content: bytes, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), content, hashlib.sha256).hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())


def parse_event(name: str, content: bytes) -> Event | None:
    """None for an event of no interest. Raises ValueError for a malformed one."""
    kind = _KINDS.get(name)
    if kind is None:
        return None
    payload = _Payload.model_validate_json(content)
    parent = payload.issue or payload.pull_request
    text = {"description": parent, "review": payload.review}.get(kind, payload.comment)
    if parent is None or text is None:
        raise ValueError(f"The {name} event lacks its issue or its comment.")
    thread = Thread(
        repo=payload.repository.full_name.lower(),
        number=parent.number,
        is_pull=bool(payload.pull_request or parent.pull_request),
        title=parent.title,
        private=payload.repository.private,
    )
    if payload.action in ("synchronize", "synchronized"):
        return PushEvent(thread=thread, head_sha=parent.head_sha, pushed_at=parent.written_at)
    action = _ACTIONS.get(payload.action)
    before = payload.changes.body if payload.changes else None
    if action is None or (action == "edited" and before is None):
        return None
    return CommentEvent(
        thread=thread,
        kind=kind,
        # A PR has one id as an issue and another as a PR, so a description goes by its number.
        # A Gitea review has no id, and is only ever delivered as this one payload.
        id=str(text.number or text.id or hashlib.sha256(content).hexdigest()),
        action=action,
        sender=payload.sender.login,
        author=text.user.login if text.user else None,
        body=text.body or text.content or "",
        previous_body=(before and before.text) or "",
        url=text.html_url or parent.html_url,
        written_at=text.written_at,
    )
