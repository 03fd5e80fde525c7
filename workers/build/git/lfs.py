"""Replacing Git LFS pointers with their files, with no filter installed."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workers.build.git.paths import inside
from workers.build.git.process import Git, split_nul
from workers.build.git.remotes import Source, without_password
from workers.build.git.store import Entry, Store
from workers.model.errors import JobError

_POINTER = re.compile(rb"version https://git-lfs\S+\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+\s*")
_MAX_POINTER_BYTES = 1024


def fill_pointers(store: Store, source: Source, sha: str, tree: Git, entries: Sequence[Entry]) -> None:
    pointers = _pointers(tree, entries)
    if not pointers:
        return
    objects = _local_objects(store, source) if isinstance(source, Path) else store.folder / "lfs" / "objects"
    files = {path: objects / oid[:2] / oid[2:4] / oid for path, oid in pointers.items()}
    if isinstance(source, str) and not all(file.is_file() for file in files.values()):
        _download(store, source, sha)
    for path, file in files.items():
        tree.check_cancel()
        if not file.is_file():
            raise JobError(
                "fetch",
                f"The Git LFS file {path!r} is not in {without_password(source)}. "
                f"In a local clone, run: git lfs fetch origin {sha}",
            )
        shutil.copyfile(file, inside(tree.cwd, path))
    # Otherwise `git describe --dirty` would see changed files.
    stdin = "\0".join(files)
    tree.run("update-index", "--assume-unchanged", "-z", "--stdin", stdin=stdin, failure="Could not index.")


def _pointers(tree: Git, entries: Sequence[Entry]) -> dict[str, str]:
    regular = {entry.path for entry in entries if entry.mode.startswith("100")}
    marked = tree.run("ls-files", "-z", ":(attr:filter=lfs)", failure="Could not list Git LFS files.")
    pointers = {}
    for path in regular.intersection(split_nul(marked)):
        with inside(tree.cwd, path).open("rb") as file:
            if found := _POINTER.fullmatch(file.read(_MAX_POINTER_BYTES)):
                pointers[path] = found[1].decode()
    return pointers


def _local_objects(store: Store, source: Path) -> Path:
    local = replace(store.git, cwd=source, user_config=True)
    shared = source / local.run("rev-parse", "--git-common-dir", failure=f"{source} is not a repository.")
    return shared / (local.ask("config", "lfs.storage") or "lfs") / "objects"


def _download(store: Store, url: str, sha: str) -> None:
    if not shutil.which("git-lfs"):
        raise JobError("fetch", "This repository uses Git LFS, and the runner has no git-lfs.")
    # git-lfs runs in the bare mirror, where it never sees the commit's .lfsconfig.
    settings = {"remote.origin.url": url, "lfs.storage": str(store.folder / "lfs")}
    failure = f"Could not fetch the Git LFS files of {sha[:10]}."
    if asked := store.settings_in(sha, ".lfsconfig").get("lfs.url"):
        if allowed := store.remotes.permit(asked, url):
            settings["lfs.url"] = allowed
        else:
            failure += f" .lfsconfig names {without_password(asked)}, which this runner does not allow."
    with store.locked():
        store.online(url, settings).run("lfs", "fetch", "origin", sha, failure=failure)
