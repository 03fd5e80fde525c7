"""The parts of the forge's objects that benchbot reads."""

from datetime import datetime
from typing import Literal

from pydantic import AliasChoices, AliasPath, Field

from workers.model.base import Value


class Repository(Value):
    full_name: str
    private: bool
    default_branch: str
    clone_url: str
    # On Gitea, a repository that is not private is still hidden when its owner is.
    owner_visibility: str = Field(default="public", validation_alias=AliasPath("owner", "visibility"))

    @property
    def public(self) -> bool:
        return not self.private and self.owner_visibility == "public"


class Pull(Value):
    number: int
    merged: bool
    merge_commit_sha: str | None = None
    # Gitea does not say.
    commit_count: int = Field(default=0, validation_alias="commits")
    head_sha: str = Field(validation_alias=AliasPath("head", "sha"))
    # None when the fork is gone.
    head_repo: str | None = Field(default=None, validation_alias=AliasPath("head", "repo", "full_name"))
    base_branch: str = Field(validation_alias=AliasPath("base", "ref"))
    # On GitHub, where the base branch once was.
    base_snapshot: str = Field(validation_alias=AliasPath("base", "sha"))
    # Only Gitea says.
    merge_base: str | None = None
    # Since when the head has stood, by the forge's clock: a commit's dates are its author's to choose.
    # It is the last push to any branch of the head's repository, which Gitea calls its update.
    # A PR whose fork is gone was closed then at the latest.
    settled_at: datetime | None = Field(
        default=None,
        validation_alias=AliasChoices(
            AliasPath("head", "repo", "pushed_at"), AliasPath("head", "repo", "updated_at"), "closed_at"
        ),
    )

    def is_from_fork_of(self, repo: str) -> bool:
        return (self.head_repo or "").lower() != repo


class Branch(Value):
    tip: str = Field(validation_alias=AliasChoices(AliasPath("commit", "sha"), AliasPath("commit", "id")))


class Parent(Value):
    sha: str


class GitCommit(Value):
    sha: str
    parents: tuple[Parent, ...]
    message: str = Field(validation_alias=AliasPath("commit", "message"))
    authored_at: str = Field(default="", validation_alias=AliasPath("commit", "author", "date"))

    @property
    def identity(self) -> tuple[str, str]:
        """What a rebase keeps."""
        return self.message.strip(), self.authored_at


class Comparison(Value):
    total_commits: int
    commits: tuple[GitCommit, ...]
    # Only GitHub says.
    merge_base: str | None = Field(default=None, validation_alias=AliasPath("merge_base_commit", "sha"))

    @property
    def oldest_first(self) -> tuple[GitCommit, ...]:
        """GitHub lists the commits this way round, and Gitea the other."""
        commits = self.commits
        backwards = len(commits) > 1 and Parent(sha=commits[1].sha) in commits[0].parents
        return commits[::-1] if backwards else commits


class PostedComment(Value):
    id: int
    html_url: str
    body: str
    author: str | None = Field(default=None, validation_alias=AliasPath("user", "login"))


class Check(Value):
    name: str
    sha: str
    # "neutral" means that nothing was measured.
    state: Literal["pending", "success", "failure", "neutral"]
    # Plain text, of which a commit status takes 140 characters.
    title: str
    summary: str
    url: str
