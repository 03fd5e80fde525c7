"""Repositories and pull requests."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from app.demo.forge.git import BareRepo, Files, MergeMethod
from app.demo.forge.threads import MAINTAINER, Comment, Event, Ids, Thread

BOT = "bot"

Role = Literal["admin", "maintain", "write", "triage", "read", "none"]


class Repo:
    def __init__(
        self, root: Path, name: str, ids: Ids, notify: Callable[[Event], None], private: bool = False
    ) -> None:
        self.root = root
        self.name = name
        self.owner = name.partition("/")[0]
        self.id = ids.take("repo")
        self.ids = ids
        self.notify = notify
        self.private = private
        self.default_branch = "main"
        self.app_installed = True
        self.created_at = self.pushed_at = time.time()
        self.bare = BareRepo(root / f"{name}.git")
        self.roles: dict[str, Role] = {self.owner: "admin", MAINTAINER: "write", BOT: "write"}
        self.threads: list[Thread] = []
        self.forks: dict[str, Repo] = {}
        # As they were posted, oldest first.
        self.check_runs: list[dict[str, Any]] = []
        self.statuses: list[dict[str, Any]] = []

    @property
    def pulls(self) -> list["Pull"]:
        return [thread for thread in self.threads if isinstance(thread, Pull)]

    def role_of(self, login: str | None) -> Role:
        return self.roles.get(login or "", "none" if self.private else "read")

    def tip(self, branch: str = "main") -> str:
        return self.bare.git("rev-parse", f"refs/heads/{branch}")

    def push(
        self, files: Files, branch: str = "main", *, message: str = "Change", by: str = MAINTAINER
    ) -> str:
        """Commits to a branch. A new branch starts from the default one."""
        parent = self.bare.resolve(f"refs/heads/{branch}") or self.bare.resolve("HEAD")
        sha = self.bare.commit(parent, files, message, by)
        self.bare.git("update-ref", f"refs/heads/{branch}", sha)
        return sha

    def open_issue(self, body: str = "", *, title: str = "Benchmarks", by: str = MAINTAINER) -> Thread:
        issue = Thread(self, title, by, body)
        self.threads.append(issue)
        issue.emit("opened", by)
        return issue

    def open_pull(
        self,
        files: Files,
        *,
        base: str = "main",
        title: str = "Make it faster",
        body: str = "",
        by: str = MAINTAINER,
        fork: bool = False,
    ) -> "Pull":
        """A pull request of one commit, branched from the tip of `base`."""
        pull = Pull(self, title, by, body, base, self._fork(by) if fork else self)
        pull.add_commit(files, title)
        self.threads.append(pull)
        pull.emit("opened", by)
        return pull

    def _fork(self, login: str) -> "Repo":
        if login not in self.forks:
            name = f"{login}/{self.name.partition('/')[2]}"
            self.forks[login] = Repo(self.root, name, self.ids, self.notify, self.private)
            self.forks[login].app_installed = False
        fork = self.forks[login]
        fork.bare.git("fetch", str(self.bare.path), "+refs/heads/*:refs/heads/*")
        return fork


class Pull(Thread):
    event_name = "pull_request"

    def __init__(self, repo: Repo, title: str, author: str, body: str, base: str, head_repo: Repo) -> None:
        super().__init__(repo, title, author, body)
        self.base = base
        # Like GitHub's base.sha, this does not follow the branch.
        self.base_sha = self.head_sha = repo.tip(base)
        self.branch = f"change-{self.number}"
        self.head_owner = head_repo.owner
        self.head_repo: Repo | None = head_repo
        # While the pull request is open, this is a trial merge that goes stale.
        self.merge_commit_sha: str | None = None
        # Once it is merged, the tip of the base branch just before.
        self.landed_on: str | None = None

    @property
    def commits(self) -> list[str]:
        return self.repo.bare.between(self.landed_on or self.repo.tip(self.base), self.head_sha)

    def add_commit(self, files: Files, message: str) -> None:
        if self.head_repo is None:
            raise ValueError("The fork is gone.")
        source, bare = self.head_repo.bare, self.repo.bare
        sha = source.commit(self.head_sha, files, message, self.author)
        source.git("update-ref", f"refs/heads/{self.branch}", sha)
        bare.git("fetch", str(source.path), f"+refs/heads/{self.branch}:refs/pull/{self.number}/head")
        self.head_sha = sha
        self.updated_at = self.head_repo.pushed_at = time.time()
        self.merge_commit_sha = bare.merge(self.repo.tip(self.base), sha, "merge", "Trial merge")
        if self.merge_commit_sha:
            bare.git("update-ref", f"refs/pull/{self.number}/merge", self.merge_commit_sha)

    def push(self, files: Files, message: str = "Change") -> str:
        before = self.head_sha
        self.add_commit(files, message)
        self.emit("synchronize", self.author, before=before, after=self.head_sha)
        return self.head_sha

    def merge(self, method: MergeMethod = "merge", by: str = MAINTAINER) -> str:
        """Lands the pull request and deletes its branch. Returns the new tip of the base branch."""
        bare, tip = self.repo.bare, self.repo.tip(self.base)
        landed = bare.merge(tip, self.head_sha, method, f"{self.title} (#{self.number})")
        if landed is None:
            raise ValueError("The pull request has conflicts.")
        bare.git("update-ref", f"refs/heads/{self.base}", landed)
        bare.git("update-ref", "-d", f"refs/pull/{self.number}/merge")
        bare.git("update-ref", "-d", f"refs/heads/{self.branch}")
        self.merge_commit_sha, self.landed_on = landed, tip
        self.close(by)
        return landed

    def close(self, by: str = MAINTAINER) -> None:
        self.closed_at = self.updated_at = time.time()
        self.emit("closed", by)

    def delete_fork(self) -> None:
        self.head_repo = None
        self.close(self.author)

    def review(self, body: str, by: str = MAINTAINER) -> Comment:
        return self.comment(body, by, kind="pull_request_review")

    def review_comment(self, body: str, by: str = MAINTAINER) -> Comment:
        return self.comment(body, by, kind="pull_request_review_comment")
