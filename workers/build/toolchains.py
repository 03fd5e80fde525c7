"""The machine's compilers and interpreters, as a sandbox needs to see them."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Looked up on the runner's PATH, and shown to the sandbox when they live outside /usr.
TOOLS = (
    *("cc", "c++", "gcc", "g++", "clang", "clang++", "ld", "cmake", "ninja", "make"),
    *("rustc", "go", "dotnet", "java", "mvn", "node", "hyperfine", "opt", "llc"),
)


@dataclass(frozen=True)
class Toolchains:
    folders: tuple[Path, ...]
    path: tuple[str, ...]
    # Changes when any of the tools is replaced, which outdates cached builds.
    fingerprint: str

    def which(self, tool: str) -> str | None:
        return shutil.which(tool, path=os.pathsep.join(self.path))


def base_python() -> Path:
    """The interpreter under benchbot's own environment, without that environment's packages."""
    return Path(sys.executable).resolve()


def installation(program: Path) -> Path:
    """The folder that holds a program and its libraries, or the program alone in a personal folder."""
    folder = program.parent.parent if program.parent.name == "bin" else program.parent
    # ~/.local and ~/.cargo hold credentials as well as programs.
    personal = Path.home().is_relative_to(folder) or (folder.parent == Path.home() and folder.name[0] == ".")
    return program if personal else folder


@cache
def find_toolchains(extra: tuple[Path, ...] = ()) -> Toolchains:
    """The programs in an `extra` folder, or in its bin, come first on the sandbox's PATH."""
    first = [folder / "bin" if (folder / "bin").is_dir() else folder for folder in extra]
    programs = [program for tool in TOOLS if (program := _locate(tool))]
    outside = [program for program in programs if not program.is_relative_to("/usr")]
    folders = [Path(sys.base_prefix), installation(base_python()), *map(installation, outside), *extra]
    path = [
        *map(str, first),
        *(str(program.parent) for program in outside),
        *SYSTEM_PATH,
        str(base_python().parent),
    ]
    stamps = [(str(program), program.stat().st_mtime_ns) for program in (*programs, base_python(), *first)]
    return Toolchains(tuple(dict.fromkeys(folders)), tuple(dict.fromkeys(path)), repr(stamps))


def _locate(tool: str) -> Path | None:
    found = shutil.which(tool)
    if found is None:
        return None
    if tool != "rustc":
        return Path(found).resolve()
    # rustup's rustc is only a switch between toolchains, which live elsewhere.
    asked = subprocess.run([found, "--print", "sysroot"], capture_output=True, text=True, cwd="/")
    return Path(asked.stdout.strip(), "bin", "rustc") if asked.returncode == 0 else None
