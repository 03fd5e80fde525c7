"""When a PR's last build may be brought up to date, in place of building its new commit afresh.

A stale object would give a wrong verdict without any sign. So only plain edits to sources qualify, and the
build must show afterwards that it noticed them.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from workers.build.untrusted_files import read_text_inside

C_SOURCES = {".c", ".cc", ".cpp", ".cxx"}
C_HEADERS = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl"}
OTHER_SOURCES = {".rs", ".go", ".cs", ".java", ".py"}
PROSE = {".md", ".rst"}
LINKED = {"", ".a", ".so", ".rlib", ".jar", ".dll", ".out", ".bin", ".exe", ".test"}
# These hold compiler flags, whose change outdates objects without touching their sources.
BUILD_SCRIPTS = {"setup.py", "build.py", "configure.py", "conanfile.py"}


def build_will_notice(
    tree: Path, edited: Sequence[str], is_included: Callable[[Sequence[str]], bool]
) -> bool:
    """`is_included` says whether any C file includes one of the files with these names."""
    paths = list(map(PurePosixPath, edited))
    known = C_SOURCES | C_HEADERS | OTHER_SOURCES | PROSE
    if any(path.suffix not in known or path.name in BUILD_SCRIPTS for path in paths):
        return False
    sources = [path.name for path in paths if path.suffix in C_SOURCES]
    headers = any(path.suffix in C_HEADERS for path in paths)
    if not (sources or headers) or _tracks_includes(tree):
        return True
    return not headers and not is_included(sources)


def build_noticed(tree: Path, edited: Sequence[str], since_ns: int) -> bool:
    """Whether each edited C source has a new object, and something was linked anew."""
    paths = [path for path in map(PurePosixPath, edited) if path.suffix not in PROSE]
    made = set()
    for parent, folders, names in os.walk(tree):
        folders[:] = [name for name in folders if name != ".git"]
        made |= {name for name in names if os.lstat(f"{parent}/{name}").st_mtime_ns >= since_ns}
    sources = (path for path in paths if path.suffix in C_SOURCES)
    compiled = all(made & {f"{path.stem}.o", f"{path.name}.o"} for path in sources)
    linked = any(PurePosixPath(name).suffix in LINKED or ".so." in name for name in made if name[0] != ".")
    return not paths or (compiled and linked)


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
