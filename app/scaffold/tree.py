"""The files of a repository that are its own."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from workers.build.untrusted_files import open_inside

# Imports and build targets are near the start of a file.
HEAD_BYTES = 1 << 16
VENDORED = {"third_party", "thirdparty", "3rdparty", "vendor", "external", "extern", "deps", "node_modules"}


@dataclass(frozen=True)
class Tree:
    root: Path
    files: tuple[PurePosixPath, ...]

    @classmethod
    def of(cls, root: Path) -> "Tree":
        """Tracked files, and new ones that git does not ignore."""
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.run(command, cwd=root, check=True, capture_output=True).stdout
        names = {name for name in os.fsdecode(listed).split("\0") if name and name.isprintable()}
        paths = map(PurePosixPath, sorted(names))
        return cls(root, tuple(path for path in paths if VENDORED.isdisjoint(path.parts)))

    def has(self, name: str) -> bool:
        return PurePosixPath(name) in self.files

    def text(self, path: PurePosixPath | str) -> str:
        file = open_inside(self.root, str(path))
        if file is None:
            return ""
        with file:
            return file.read(HEAD_BYTES).decode("utf-8-sig", errors="replace")

    def named(self, *globs: str) -> list[PurePosixPath]:
        return [path for path in self.files if any(map(path.match, globs))]

    def holding(self, pattern: str, *globs: str) -> list[PurePosixPath]:
        return [path for path in self.named(*globs) if re.search(pattern, self.text(path), re.MULTILINE)]
