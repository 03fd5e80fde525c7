"""A runner's copy of one repository, from which every job's work trees are made."""

import hashlib
import os
import re
import threading
from collections.abc import Collection, Sequence
from pathlib import Path

from workers.build.git.paths import Selection
from workers.build.git.process import split_nul
from workers.build.git.remotes import Remotes, source_of
from workers.build.git.snapshot import snapshot
from workers.build.git.store import FULL_SHA, Store
from workers.build.git.worktree import TreeWriter
from workers.model.errors import JobError
from workers.model.spec import Commit


def mirror_folder(data_dir: Path, repo: str) -> Path:
    name = re.sub(r"[^A-Za-z0-9]+", "-", repo)[-40:].strip("-")
    return data_dir.resolve() / "mirrors" / f"{name}-{hashlib.sha256(os.fsencode(repo)).hexdigest()[:12]}.git"


class Mirror:
    """Safe to use from several processes at once. `clone_url` may be a local folder."""

    def __init__(
        self,
        folder: Path,
        clone_url: str,
        token: str | None = None,
        allowed_hosts: tuple[str, ...] = (),
        cancel: threading.Event | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self._source = source_of(clone_url)
        self._store = Store(self.folder, Remotes(clone_url, token, allowed_hosts), cancel)

    def resolve(self, commit: Commit) -> str:
        """The SHA that `commit` stands for. Uses the network only for commits that are missing."""
        pinned = [commit.sha, *filter(None, [commit.merge_base_with])]
        self._store.ensure(self._source, pinned, commit.refs)
        if sha := self._walk(commit):
            return sha
        self._store.deepen(self._source, pinned)
        if sha := self._walk(commit):
            return sha
        problem = (
            f"{commit.sha[:10]} and {commit.merge_base_with[:10]} have no history in common."
            if commit.merge_base_with and not commit.back
            else f"The history of {commit.sha[:10]} does not go back {commit.back} commits."
        )
        if (self.folder / "shallow").exists():
            problem += " The clone is shallow: run git fetch --unshallow."
        raise JobError("fetch", problem)

    def holds(self, name: str) -> bool:
        """Whether this is the SHA of a commit that needs no fetch."""
        return FULL_SHA.fullmatch(name) is not None and self._store.has(name)

    def checkout(self, sha: str, dest: Path) -> None:
        """Fills a new or empty folder. Its .git borrows objects from `self.folder`."""
        if dest.exists() and any(dest.iterdir()):
            raise JobError("fetch", f"{dest} is not empty.")
        self._store.ensure(self._source, [sha])
        TreeWriter(self._store).checkout(self._source, sha, dest.resolve())

    def overlay(self, sha: str, paths: Sequence[str], dest: Path) -> None:
        """Makes these paths of a checkout as they are in another commit."""
        self._store.ensure(self._source, [sha])
        TreeWriter(self._store).overlay(self._source, sha, Selection(paths), dest.resolve())

    def edited_files(self, old: str, new: str) -> list[str] | None:
        """None unless the commits differ only in the content of regular files."""
        listing = self._store.git.ask("diff-tree", "-r", "-z", "--no-renames", old, new)
        if listing is None:
            return None
        fields = split_nul(listing)
        plain = all(re.match(r":(100644|100755) \1 .* M$", facts) for facts in fields[::2])
        return fields[1::2] if plain else None

    def checkout_edits(self, sha: str, paths: Collection[str], dest: Path) -> None:
        """Like `checkout`, with only these files."""
        TreeWriter(self._store).edits(self._source, sha, set(paths), dest.resolve())

    def is_included(self, sha: str, names: Sequence[str]) -> bool:
        """Whether a file seems to #include one with any of these names."""
        patterns = [f"-e{name}{closer}" for name in names for closer in '">']
        return self._store.git.ask("grep", "-qIF", *patterns, sha, "--", "*.[chCHi]*") is not None

    def digest(self, sha: str, paths: Sequence[str]) -> str:
        """Equal for two commits exactly when these paths are the same in both."""
        self._store.ensure(self._source, [sha])
        entries = Selection(paths).pick(self._store.entries(sha))
        return hashlib.sha256(os.fsencode("\0".join(" ".join(entry) for entry in entries))).hexdigest()

    def snapshot(self, leave_out: Collection[Path] = ()) -> str:
        """The local working tree as a commit: staged, unstaged and untracked files, but not ignored ones."""
        return snapshot(self._store, Path(self._source).resolve(), [path.resolve() for path in leave_out])

    def _walk(self, commit: Commit) -> str | None:
        git = self._store.git
        start = (
            git.ask("merge-base", commit.sha, commit.merge_base_with)
            if commit.merge_base_with
            else commit.sha
        )
        return start and git.ask("rev-parse", "--verify", "--quiet", f"{start}~{commit.back}")
