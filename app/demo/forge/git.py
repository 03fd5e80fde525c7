"""The bare git repository behind each of the stand-in's repositories."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

# None deletes a file.
Files = Mapping[str, str | bytes | None]
MergeMethod = Literal["merge", "squash", "rebase"]


@dataclass(frozen=True)
class GitCommit:
    sha: str
    parents: list[str]
    author: str
    authored_at: int
    committer: str
    committed_at: int
    message: str


class BareRepo:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--bare", "--initial-branch=main")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.git("config", "uploadpack.allowFilter", "true")

    def run(
        self, *arguments: str, cwd: Path | None = None, user: str = "forge", stdin: bytes = b"", **env: str
    ) -> bytes:
        # The user's own git settings (signing, hooks, templates) must not reach the stand-in.
        env |= {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", f"user.name={user}", "-c", f"user.email={user}@example.invalid", *arguments]
        return subprocess.run(
            command, cwd=cwd or self.path, env=env, input=stdin, capture_output=True, check=True
        ).stdout

    def git(self, *arguments: str, cwd: Path | None = None, user: str = "forge") -> str:
        return self.run(*arguments, cwd=cwd, user=user).decode().strip()

    def resolve(self, revision: str) -> str | None:
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except subprocess.CalledProcessError:
            return None

    def read(self, sha: str, path: str) -> bytes | None:
        try:
            return self.run("cat-file", "blob", f"{sha}:{path}")
        except subprocess.CalledProcessError:
            return None

    def describe(self, sha: str) -> GitCommit:
        shown = self.git("show", "--no-patch", "--format=%P%x00%an%x00%at%x00%cn%x00%ct%x00%B", sha)
        parents, author, authored, committer, committed, message = shown.split("\0")
        return GitCommit(sha, parents.split(), author, int(authored), committer, int(committed), message)

    def between(self, base: str, head: str) -> list[str]:
        """The commits that `head` has and `base` lacks, oldest first."""
        return self.git("rev-list", "--reverse", "--topo-order", f"{base}..{head}").split()

    def commit(self, parent: str | None, files: Files, message: str, user: str) -> str:
        with self._checkout(parent) as tree:
            for name, content in files.items():
                file = tree / name
                if content is None:
                    file.unlink()
                else:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content.encode() if isinstance(content, str) else content)
            self.git("add", "--all", "--force", cwd=tree)
            parents = ("-p", parent) if parent else ()
            written = self.git("write-tree", cwd=tree)
            return self.git("commit-tree", written, *parents, "-m", message, user=user)

    def merge(self, base: str, head: str, method: MergeMethod, message: str) -> str | None:
        """The commit that merging would put at the tip of `base`, or None on a conflict."""
        steps: dict[MergeMethod, list[tuple[str, ...]]] = {
            "merge": [("merge", "--no-ff", "-m", message, head)],
            "squash": [("merge", "--squash", head), ("commit", "--allow-empty", "-m", message)],
            "rebase": [("cherry-pick", "--allow-empty", "--no-merges", f"{base}..{head}")],
        }
        with self._checkout(base) as tree:
            try:
                for step in steps[method]:
                    self.git(*step, cwd=tree)
            except subprocess.CalledProcessError:
                return None
            return self.git("rev-parse", "HEAD", cwd=tree)

    @contextmanager
    def _checkout(self, sha: str | None) -> Iterator[Path]:
        start = sha or self.git("commit-tree", self.git("mktree"), "-m", "Empty")
        with tempfile.TemporaryDirectory(dir=self.path.parent) as folder:
            self.git("worktree", "add", "--detach", folder, start)
            yield Path(folder)
        self.git("worktree", "prune")
