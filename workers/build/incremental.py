"""When a PR's last build may be brought up to date, in place of building its new commit afresh.

A stale object would give a wrong verdict without any sign, so this trusts only what every build system does.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from workers.build.untrusted_files import read_text_inside

C_SOURCES = {".c", ".cc", ".cpp", ".cxx"}
C_HEADERS = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl"}
# Whatever is built from one of these is built again when it changes.
OTHER_SOURCES = {".rs", ".go", ".cs", ".java", ".py", ".md", ".rst"}
# These hold compiler flags, whose change outdates objects without touching their sources.
BUILD_SCRIPTS = {"setup.py", "build.py", "configure.py", "conanfile.py"}


def build_will_notice(
    tree: Path, edited: Sequence[str], is_included: Callable[[Sequence[str]], bool]
) -> bool:
    """`is_included` says whether any C file includes one of the files with these names."""
    paths = list(map(PurePosixPath, edited))
    known = C_SOURCES | C_HEADERS | OTHER_SOURCES
    if any(path.suffix not in known or path.name in BUILD_SCRIPTS for path in paths):
        return False
    sources = [path.name for path in paths if path.suffix in C_SOURCES]
    headers = any(path.suffix in C_HEADERS for path in paths)
    if not (sources or headers) or _tracks_includes(tree):
        return True
    return not headers and not is_included(sources)


def is_current(folder: Path, object_name: str, tree: Path) -> bool:
    """Whether an object that was compiled in `tree` with -MMD is newer than all that went into it."""
    rule = read_text_inside(folder, Path(object_name).with_suffix(".d")).partition(": ")[2]
    inputs = [name.replace("\\ ", " ") for name in re.findall(r"(?:\\ |[^\s\\])+", rule)]
    try:
        built = (folder / object_name).stat().st_mtime_ns
        return bool(inputs) and all((tree / name).stat().st_mtime_ns < built for name in inputs)
    except (OSError, ValueError):
        return False


def _tracks_includes(tree: Path) -> bool:
    """CMake and Ninja always do. Of a makefile, the dependency files beside its objects are the evidence."""
    objects = tracked = 0
    for _, _, names in os.walk(tree):
        present = set(names)
        if present & {"CMakeCache.txt", ".ninja_deps"}:
            return True
        stems = [name.removesuffix(".o") for name in names if name.endswith(".o")]
        objects += len(stems)
        tracked += sum(f"{stem}.d" in present for stem in stems)
    return 0 < objects == tracked
