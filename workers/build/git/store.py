"""One bare repository that holds the commits of a repository and of all its submodules."""

import fcntl
import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from workers.build.git.process import Git, split_nul
from workers.build.git.remotes import Remotes, Source, without_password
from workers.build.locks import lock
from workers.model.errors import JobError

GITLINK = "160000"
FULL_SHA = re.compile(r"[0-9a-fA-F]{40}")
_FETCH = ("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


class Entry(NamedTuple):
    mode: str
    sha: str
    path: str


class Store:
    def __init__(self, folder: Path, remotes: Remotes, cancel: threading.Event | None) -> None:
        self.folder = folder
        self.remotes = remotes
        self.git = Git(folder, cancel)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held while writing. The lock lies beside the folder, where sandboxed code cannot take it."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock_file = self.folder.with_name(self.folder.name + ".lock")
        with lock(lock_file, fcntl.LOCK_EX, self.git.check_cancel):
            # The cache's pruning takes this for the mirror's last use.
            lock_file.touch()
            if not (self.folder / "objects" / "pack").is_dir():
                beside = replace(self.git, cwd=self.folder.parent)
                beside.run(
                    "init", "--bare", "--template=", str(self.folder), failure="Could not make a mirror."
                )
            yield

    def has(self, sha: str) -> bool:
        if not FULL_SHA.fullmatch(sha):
            raise JobError("fetch", f"{sha[:80]!r} is not a full commit SHA.")
        ready = (self.folder / "objects" / "pack").is_dir()
        return ready and self.git.ask("cat-file", "-e", f"{sha}^{{commit}}") is not None

    def ensure(self, source: Source, shas: Sequence[str], refs: Sequence[str] = ()) -> None:
        """Fetches the commits that are missing, with the source's tags."""
        if all(self.has(sha) for sha in shas):
            return
        with self.locked():
            missing = [sha for sha in dict.fromkeys(shas) if not self.has(sha)]
            if not missing:
                return
            if isinstance(source, Path) and self._is_partial(source):
                self._fetch_without_history(source, missing)
                return
            try:
                self._fetch(source, [f"+{sha}:refs/pinned/{sha}" for sha in missing])
            except JobError:
                # Not every forge serves a bare SHA, and any of the refs may be gone by now.
                for ref in refs:
                    with suppress(JobError):
                        self._fetch(source, [self._refspec(source, ref)])
                    if all(self.has(sha) for sha in missing):
                        return
                raise

    def deepen(self, source: Source, shas: Sequence[str]) -> None:
        """Takes any history that a shallow source has gained since it was fetched."""
        with self.locked():
            if (self.folder / "shallow").exists():
                self._fetch(source, [f"+{sha}:refs/pinned/{sha}" for sha in shas], "--unshallow")

    def online(self, source: Source, settings: dict[str, str] | None = None) -> Git:
        protocols = "file" if isinstance(source, Path) else "http:https:ssh"
        return replace(
            self.git,
            user_config=True,
            settings=self.remotes.credentials() | (settings or {}),
            variables={"GIT_ALLOW_PROTOCOL": protocols, "GIT_DIR": str(self.folder)},
        )

    def tags(self, source: Source) -> str:
        """In the format of packed-refs."""
        line = "--format=%(objectname) refs/tags/%(refname:lstrip=4)"
        return self.git.run("for-each-ref", line, f"{_space(source)}/tags/", failure="Could not list tags.")

    def entries(self, sha: str) -> list[Entry]:
        listing = self.git.run("ls-tree", "-r", "-z", sha, failure=f"Could not list the files of {sha[:10]}.")
        rows = (line.partition("\t") for line in split_nul(listing))
        return [Entry(facts[:6], facts[-40:], path) for facts, _, path in rows]

    def settings_in(self, sha: str, file: str) -> dict[str, str]:
        """A committed file in git's config format, read as data."""
        listing = self.git.ask("config", "--no-includes", "--blob", f"{sha}:{file}", "--list", "-z") or ""
        return {key: value for key, _, value in (item.partition("\n") for item in split_nul(listing))}

    def _is_partial(self, folder: Path) -> bool:
        local = replace(self.git, cwd=folder, user_config=True)
        return folder.is_dir() and bool(
            local.ask("config", "--get-regexp", r"^remote\..*\.promisor$", "true")
        )

    def _fetch_without_history(self, folder: Path, shas: Sequence[str]) -> None:
        """A partial clone lacks the files of older commits, so git cannot send their history."""
        for sha in shas:
            refspec = f"+{sha}:refs/pinned/{sha}"
            if self.online(folder).ask(*_FETCH, "--depth=1", "--", str(folder), refspec) is None:
                raise JobError(
                    "fetch",
                    f"{folder} is a partial clone that lacks files of {sha[:10]}. "
                    f"To download them, run: git archive {sha} > /dev/null",
                )

    def _refspec(self, source: Source, ref: str) -> str:
        if self.git.ask("check-ref-format", "--refspec-pattern", f"refs/{ref}") is None:
            raise JobError("fetch", f"{ref!r} is not a ref.")
        return f"+{ref}:{_space(source)}/{_key(ref)}{'/*' if '*' in ref else ''}"

    def _fetch(self, source: Source, refspecs: list[str], depth: str = "--update-shallow") -> None:
        self.online(source).run(
            *_FETCH,
            *(depth, "--", str(source), f"+refs/tags/*:{_space(source)}/tags/*", *refspecs),
            failure=f"Could not fetch {', '.join(spec[1:11] for spec in refspecs)} "
            f"from {without_password(source)}.",
        )


def _space(source: Source) -> str:
    return f"refs/sources/{_key(without_password(source))}"


def _key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
