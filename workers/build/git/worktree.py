"""Writing a commit's files, submodules and LFS files into a folder."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from workers.build.git.lfs import fill_pointers
from workers.build.git.paths import Selection, inside
from workers.build.git.remotes import Source, without_password
from workers.build.git.store import GITLINK, Entry, Store
from workers.model.errors import JobError

MAX_SUBMODULES = 256
MAX_SUBMODULE_DEPTH = 8


class TreeWriter:
    """Writes one checkout or overlay, counting its submodules."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._submodules = 0

    def checkout(self, source: Source, sha: str, dest: Path, depth: int = 0) -> None:
        self._borrow_objects(source, sha, dest / ".git")
        self._write(source, sha, self._store.entries(sha), dest, dest / ".git" / "index", depth)

    def edits(self, source: Source, sha: str, paths: Collection[str], dest: Path) -> None:
        self._borrow_objects(source, sha, dest / ".git")
        entries = [entry for entry in self._store.entries(sha) if entry.path in paths]
        self._write(source, sha, entries, dest, dest / ".git" / "index", 0)

    def overlay(self, source: Source, sha: str, selection: Selection, dest: Path) -> None:
        entries = selection.pick(self._store.entries(sha))
        selection.remove_from(dest)
        with tempfile.TemporaryDirectory() as scratch:
            self._write(source, sha, entries, dest, Path(scratch, "index"), 0)

    def _borrow_objects(self, source: Source, sha: str, git_dir: Path) -> None:
        """Just enough of a repository for a build that asks `git describe`."""
        shallow = self._store.folder / "shallow"
        files = {
            "HEAD": sha,
            "config": "[core]\n\trepositoryformatversion = 0",
            "objects/info/alternates": str(self._store.folder / "objects"),
            "packed-refs": self._store.tags(source),
            "shallow": shallow.read_text().strip() if shallow.exists() else "",
        }
        for folder in ("..", ".", "refs", "objects", "objects/info"):
            path = (git_dir / folder).resolve()
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o755)
        for name, text in files.items():
            if text:
                (git_dir / name).write_text(text + "\n", errors="surrogateescape")
                (git_dir / name).chmod(0o644)

    def _write(
        self, source: Source, sha: str, entries: Sequence[Entry], dest: Path, index: Path, depth: int
    ) -> None:
        tree = self._store.git.on_tree(dest, index)
        failure = f"Could not check out {sha[:10]}."
        tree.run("read-tree", sha, failure=failure)
        # --force makes git replace a symlink on the way with a folder, never follow it.
        paths = "\0".join(entry.path for entry in entries)
        tree.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=paths, failure=failure)
        fill_pointers(self._store, source, sha, tree, entries)
        links = [entry for entry in entries if entry.mode == GITLINK]
        modules = self._store.settings_in(sha, ".gitmodules") if links else {}
        for link in links:
            self._submodule(source, link, modules, dest, depth + 1)

    def _submodule(
        self, parent: Source, link: Entry, modules: dict[str, str], dest: Path, depth: int
    ) -> None:
        self._submodules += 1
        if self._submodules > MAX_SUBMODULES or depth > MAX_SUBMODULE_DEPTH:
            raise JobError(
                "fetch", f"A checkout has at most {MAX_SUBMODULES} submodules, {MAX_SUBMODULE_DEPTH} deep."
            )
        keys = (key for key, path in modules.items() if key.endswith(".path") and path == link.path)
        section = next(keys, "").removesuffix(".path")
        source: Source | None
        if isinstance(parent, Path):
            source = self._local_submodule(parent, link.path, section.removeprefix("submodule."))
        elif modules.get(f"{section}.update") == "none" or not (url := modules.get(f"{section}.url")):
            source = None
        elif not (source := self._store.remotes.permit(url, parent)):
            raise JobError(
                "fetch",
                f"The submodule {link.path!r} comes from {without_password(url)}, "
                "which is neither the forge nor a host that this runner allows.",
            )
        if source:
            self._store.ensure(source, [link.sha], ["refs/heads/*"])
            self.checkout(source, link.sha, inside(dest, link.path), depth)

    def _local_submodule(self, parent: Path, path: str, name: str) -> Path | None:
        """None leaves it empty, as it is in a clone that never initialised it."""
        if (parent / path / ".git").exists():
            return parent / path
        # One that has since been moved or removed is still in .git/modules.
        local = replace(self._store.git, cwd=parent, user_config=True)
        modules = parent / (local.ask("rev-parse", "--git-path", "modules") or "modules")
        return modules / name if ".." not in name and (modules / f"./{name}/HEAD").is_file() else None
