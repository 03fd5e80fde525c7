"""The parts of the forge's objects that benchbot reads."""

from pydantic import AliasChoices, AliasPath, Field

from workers.model.base import Value


class Repository(Value):
    full_name: str
    private: bool
    default_branch: str
    clone_url: str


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
