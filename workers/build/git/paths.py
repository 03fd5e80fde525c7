"""Paths in a checkout, which a PR chooses and may point anywhere."""

import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from workers.build.git.store import GITLINK, Entry
from workers.model.errors import JobError


class Selection:
    """The files, folders and globs that a suite's `paths` names."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._patterns = [posixpath.normpath(path) for path in paths]
        for path, pattern in zip(paths, self._patterns, strict=True):
            if pattern.split("/")[0] in ("", ".", "..", ".git"):
                raise JobError("config", f"paths must name files or folders in the repository, not {path!r}.")
        self._globs = [
            glob
            for pattern in self._patterns
            if re.search(r"[*?[]", pattern)
            # `**/` may stand for no folder at all.
            for glob in (pattern, pattern.replace("**/", ""))
        ]

    def holds(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{pattern}/") for pattern in self._patterns) or any(
            fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}/*") for glob in self._globs
        )

    def pick(self, entries: Sequence[Entry]) -> list[Entry]:
        for entry in entries:
            if entry.mode == GITLINK and any(path.startswith(f"{entry.path}/") for path in self._patterns):
                raise JobError("config", f"paths reaches into the submodule {entry.path}; name it whole.")
        return [entry for entry in entries if self.holds(entry.path)]

    def remove_from(self, root: Path, below: str = "") -> None:
        """Follows no symlink, and enters no submodule."""
        for item in list(os.scandir(root / below)):
            path = below + item.name
            if item.name == ".git":
                continue
            if not item.is_dir(follow_symlinks=False):
                if self.holds(path):
                    Path(item).unlink()
            elif self.holds(path):
                shutil.rmtree(item)
            elif self._may_be_under(path) and not Path(item, ".git").exists():
                self.remove_from(root, f"{path}/")

    def _may_be_under(self, folder: str) -> bool:
        return bool(self._globs) or any(pattern.startswith(f"{folder}/") for pattern in self._patterns)


def inside(root: Path, path: str) -> Path:
    """`root` has no symlinks in it, and neither may the way down to `path`."""
    place = root / path
    if Path(os.path.realpath(place)) != place:
        raise JobError("fetch", f"{path!r} lies behind a symbolic link.")
    return place
