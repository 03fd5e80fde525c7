"""What benchbot asks of GitHub or Gitea. A look-up of something that does not exist gives None."""

import base64
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from app.github.activity import Activity
from app.github.api import Api
from app.github.errors import ForgeRefusedError
from app.github.events import CommentEvent
from app.github.objects import Branch, Check, Comparison, GitCommit, PostedComment, Pull, Repository


class Forge:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.budget = api.budget
        self.activity = Activity(api)

    def repository(self, repo: str) -> Repository:
        return Repository.model_validate(self._api.get(repo, ""))

    def may_write(self, repo: str, login: str) -> bool:
        found = self._find(repo, f"/collaborators/{quote(login, safe='')}/permission")
        return bool(found) and found["permission"] in ("write", "admin", "owner")

    def read_only_token(self, repo: str) -> str | None:
        return self._api.read_only_token(repo)

    def pull(self, repo: str, number: int) -> Pull | None:
        found = self._find(repo, f"/pulls/{number}")
        return Pull.model_validate(found) if found else None

    def pull_commits(self, repo: str, number: int) -> list[GitCommit]:
        """GitHub lists no more than 250."""
        return [
            GitCommit.model_validate(item) for item in self._api.get_all(repo, f"/pulls/{number}/commits")
        ]

    def branch_tip(self, repo: str, branch: str) -> str | None:
        found = self._find(repo, f"/branches/{quote(branch)}")
        return Branch.model_validate(found).tip if found else None

    def commit(self, repo: str, revision: str) -> GitCommit | None:
        name = quote(revision, safe="")
        # The first address is GitHub's, the second Gitea's.
        for path in (f"/commits/{name}", f"/git/commits/{name}"):
            try:
                return GitCommit.model_validate(self._api.get(repo, path))
            except ForgeRefusedError as error:
                if error.status == 422:
                    break
                if not error.missing:
                    raise
        return None

    def compare(self, repo: str, start_sha: str, end_sha: str) -> Comparison:
        return Comparison.model_validate(self._api.get(repo, f"/compare/{start_sha}...{end_sha}"))

    def file(self, repo: str, path: str, sha: str) -> bytes | None:
        found = self._find(repo, f"/contents/{path}", ref=sha)
        if found is None:
            return None
        if not isinstance(found, dict) or found.get("encoding") != "base64":
            raise ForgeRefusedError(422, f"{path} is not a file of at most 1 MB")
        return base64.b64decode(found["content"])

    def react(self, event: CommentEvent) -> None:
        """Adds the eyes. A review's body cannot take a reaction."""
        paths = {
            "comment": f"/issues/comments/{event.id}",
            "line": f"/pulls/comments/{event.id}",
            "description": f"/issues/{event.thread.number}",
        }
        if event.kind in paths:
            self._api.send(event.thread.repo, "POST", f"{paths[event.kind]}/reactions", content="eyes")

    def post_comment(self, repo: str, number: int, body: str) -> PostedComment:
        return PostedComment.model_validate(
            self._api.send(repo, "POST", f"/issues/{number}/comments", body=body)
        )

    def edit_comment(self, repo: str, comment_id: int, body: str) -> None:
        self._api.send(repo, "PATCH", f"/issues/comments/{comment_id}", body=body)

    def delete_comment(self, repo: str, comment_id: int) -> None:
        self._api.send(repo, "DELETE", f"/issues/comments/{comment_id}")

    def comments(self, repo: str, number: int) -> Iterator[PostedComment]:
        """Oldest first."""
        return map(PostedComment.model_validate, self._api.get_all(repo, f"/issues/{number}/comments"))

    def post_check(self, repo: str, check: Check, run_id: int | None) -> int | None:
        """An App makes a check run, or updates the one with that id, and returns its id.

        A token cannot, and sets a commit status.
        """
        if not self._api.is_app:
            state = "error" if check.state == "neutral" else check.state
            status = {"context": check.name, "description": check.title, "target_url": check.url}
            self._api.send(repo, "POST", f"/statuses/{check.sha}", state=state, **status)
            return None
        fields = {"details_url": check.url, "output": {"title": check.title, "summary": check.summary}}
        if check.state == "pending":
            fields |= {"status": "in_progress"}
        else:
            fields |= {"status": "completed", "conclusion": check.state}
        if run_id:
            self._api.send(repo, "PATCH", f"/check-runs/{run_id}", **fields)
            return run_id
        return int(
            self._api.send(repo, "POST", "/check-runs", name=check.name, head_sha=check.sha, **fields)["id"]
        )

    def _find(self, repo: str, path: str, **query: str) -> Any:
        try:
            return self._api.get(repo, path, **query)
        except ForgeRefusedError as error:
            if error.missing:
                return None
            raise
