"""A local working tree as a commit in the mirror. The user's repository is only read."""

import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from workers.build.git.process import split_nul
from workers.build.git.store import GITLINK, Store

# Fixed, so that the same content always gets the same SHA and its cached build.
_IDENTITY = {
    f"GIT_{role}_{fact}": value
    for role in ("AUTHOR", "COMMITTER")
    for fact, value in (("NAME", "benchbot"), ("EMAIL", "benchbot@localhost"), ("DATE", "@1700000000 +0000"))
}
_FAILURE = "Could not take a snapshot of the working tree."


def snapshot(store: Store, root: Path, leave_out: Collection[Path]) -> str:
    """HEAD itself when nothing has changed."""
    with tempfile.TemporaryDirectory() as scratch:
        # `git status` may run the LFS filter, which would store files in the user's repository.
        local = replace(store.git, cwd=root, user_config=True, settings={"lfs.storage": scratch})
        head = local.ask("rev-parse", "--verify", "--quiet", "HEAD")
        status = local.run(
            *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
            "--ignore-submodules=none",
            failure=_FAILURE,
        )
        paths = dict.fromkeys(line[3:].rstrip("/") for line in split_nul(status))
        changed = [path for path in paths if not any((root / path).is_relative_to(out) for out in leave_out)]
        if head:
            store.ensure(root, [head])
            if not changed:
                return head
        present = [path for path in changed if _is_file(root, path)]
        nested = {path: snapshot(store, root / path, leave_out) for path in changed if _is_repo(root / path)}
        removals = [f"0 {'0' * 40}\t{path}" for path in changed]
        links = [f"{GITLINK} {sha}\t{path}" for path, sha in nested.items()]
        with store.locked():
            tree = store.git.on_tree(root, Path(scratch, "index"))
            tree.run("read-tree", head or "--empty", failure=_FAILURE)
            tree.run(
                "update-index", "-z", "--index-info", stdin="\0".join(removals + links), failure=_FAILURE
            )
            tree.run(
                "update-index",
                "--add",
                "--replace",
                "-z",
                "--stdin",
                stdin="\0".join(present),
                failure=_FAILURE,
            )
            return _commit(store, tree.run("write-tree", failure=_FAILURE), head)


def _commit(store: Store, tree: str, head: str | None) -> str:
    if head and store.git.ask("rev-parse", f"{head}^{{tree}}") == tree:
        return head
    parents = ["-p", head] if head else []
    author = replace(store.git, variables=_IDENTITY)
    sha = author.run("commit-tree", *parents, "-m", "Working tree", tree, failure=_FAILURE)
    store.git.run("update-ref", f"refs/pinned/{sha}", sha, failure=_FAILURE)
    return sha


def _is_file(root: Path, path: str) -> bool:
    file = root / path
    return file.parent.resolve() == file.parent and (file.is_symlink() or file.is_file())


def _is_repo(folder: Path) -> bool:
    return not folder.is_symlink() and (folder / ".git").exists()
