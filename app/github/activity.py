"""What was written in a repository lately, for when no webhook tells of it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field

from app.github.api import Api
from app.github.errors import ForgeRefusedError
from app.github.events import CommentKind, Thread
from app.github.objects import Repository
from workers.model.base import Value

MAX_LISTED_EDITS = 100
_HISTORY = """query($id: ID!, $most: Int!) {
  node(id: $id) { ... on Comment {
    body lastEditedAt editor { login }
    userContentEdits(first: $most) { nodes { editedAt editor { login } } }
  } }
}"""
_COLLECTIONS: dict[CommentKind, str] = {"comment": "/issues/comments", "line": "/pulls/comments"}


class Post(Value):
    """A comment, review or description, as a list gives it: with no word of who edited it."""

    kind: CommentKind
    id: int
    number: int
    # Gitea has none, and no GraphQL.
    node_id: str | None = None
    author: str | None = Field(default=None, validation_alias=AliasPath("user", "login"))
    body: Annotated[str, BeforeValidator(lambda text: text or "")] = ""
    html_url: str
    created_at: datetime = Field(validation_alias=AliasChoices("created_at", "submitted_at"))
    updated_at: datetime = Field(validation_alias=AliasChoices("updated_at", "submitted_at"))

    @property
    def source(self) -> str:
        return f"{self.kind}/{self.id}"


class Edit(Value):
    at: datetime = Field(validation_alias="editedAt")
    editor: str | None = Field(default=None, validation_alias=AliasPath("editor", "login"))


class History(Value):
    body: str
    # Both are None for a text that was never edited.
    edited_at: datetime | None = Field(validation_alias="lastEditedAt")
    last_editor: str | None = Field(default=None, validation_alias=AliasPath("editor", "login"))
    edits: tuple[Edit, ...] = Field(validation_alias=AliasPath("userContentEdits", "nodes"))

    def edited_only_by(self, login: str, since: float) -> bool:
        recent = [edit for edit in self.edits if edit.at.timestamp() >= since]
        return len(recent) < MAX_LISTED_EDITS and all(edit.editor == login for edit in recent)


class Activity:
    def __init__(self, api: Api) -> None:
        self._api = api

    def repository(self, repo: str) -> Repository:
        return Repository.model_validate(self._api.poll(repo, "")[1])

    def posts_since(self, repo: str, since: float) -> list[Post]:
        """Oldest first. A description is among them whenever anything happened in its thread."""
        # Newest first, so that a change during the paging repeats an item and skips none.
        query = {
            "since": f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "sort": "updated",
            "direction": "desc",
        }
        posts = []
        for kind, path in _COLLECTIONS.items():
            for item in self._list(repo, path, query):
                parent = item.get("issue_url") or item["pull_request_url"]
                posts.append(Post.model_validate(item | {"kind": kind, "number": parent.rpartition("/")[2]}))
        for item in self._list(repo, "/issues", query | {"state": "all"}):
            posts.append(Post.model_validate(item | {"kind": "description", "id": item["number"]}))
            # A Gitea review has no id in its webhook, so one found here could not be told from it.
            if item.get("pull_request") and item.get("node_id"):
                posts += self._reviews(repo, item["number"])
        return sorted(posts, key=lambda post: post.updated_at)

    def thread(self, repo: str, number: int, private: bool) -> Thread:
        item = self._api.get(repo, f"/issues/{number}")
        is_pull = bool(item.get("pull_request"))
        return Thread(repo=repo, number=number, is_pull=is_pull, title=item["title"], private=private)

    def history(self, repo: str, post: Post) -> History | None:
        """None when the forge will not say."""
        if post.node_id is None:
            return None
        try:
            node = self._api.graphql(repo, _HISTORY, id=post.node_id, most=MAX_LISTED_EDITS)["node"]
        except ForgeRefusedError:
            return None
        return History.model_validate(node) if node else None

    def is_deleted(self, repo: str, kind: CommentKind, comment_id: str) -> bool:
        if kind not in _COLLECTIONS:
            return False
        try:
            self._api.poll(repo, f"{_COLLECTIONS[kind]}/{comment_id}")
        except ForgeRefusedError as error:
            return error.missing
        return False

    def _reviews(self, repo: str, number: int) -> list[Post]:
        items = self._list(repo, f"/pulls/{number}/reviews", {"per_page": 100})
        extra = {"kind": "review", "number": number}
        return [Post.model_validate(item | extra) for item in items if item.get("submitted_at")]

    def _list(self, repo: str, path: str, query: dict[str, Any]) -> Iterator[Any]:
        try:
            yield from self._api.get_all(repo, path, **query)
        except ForgeRefusedError as error:
            # Gitea lists no line comments, and a repository may have its issues turned off.
            if not error.missing:
                raise
