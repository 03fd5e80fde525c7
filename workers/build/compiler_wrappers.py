"""Stand-ins for cc and c++ on a build's PATH, which make its code movable and record how it links.

Setting CFLAGS instead would silently replace the -O2 that most makefiles and configure scripts default to.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from workers.build.toolchains import Toolchains
from workers.build.untrusted_files import read_inside
from workers.model.errors import JobError

FOLDER = "compilers"
LINKS = "links"
LAYOUT_FLAGS = ("-ffunction-sections", "-fdata-sections", "-falign-functions=64")
C_COMPILERS = ("cc", "gcc", "clang")
COMPILER_NAME = re.compile(r"(\w+-linux-gnu-)?(gcc|g\+\+|clang|clang\+\+)(-\d+)?")
SCRIPT = """\
#!/bin/sh
case " $* " in
  *" -c "* | *" -S "* | *" -E "*) ;;
  *" -o "*) [ -z "$BENCHBOT_LINKS" ] || printf '%s\\0' "$PWD" "$0" "$@" >"$(mktemp -p "$BENCHBOT_LINKS")" ;;
esac
exec {command} "$@"
"""


@dataclass(frozen=True)
class RecordedLink:
    cwd: Path
    argv: tuple[str, ...]

    @property
    def output(self) -> Path:
        return self.cwd / self.argv[self.argv.index("-o") + 1]


def cpp_compiler(c_compiler: str) -> str:
    return "c++" if c_compiler == "cc" else re.sub(r"clang", "clang++", c_compiler).replace("gcc", "g++")


def find_compiler(toolchains: Toolchains, name: str) -> str:
    """The C compiler that --runtimes or the config means by `name`."""
    named = COMPILER_NAME.fullmatch(name)
    compiler = name.replace("clang++", "clang").replace("g++", "gcc")
    if not named or not toolchains.which(compiler):
        raise JobError(
            "config", f"This runner has no compiler called {name}. Name one such as gcc or clang-16."
        )
    return compiler


def install(root: Path, toolchains: Toolchains, compiler: str | None, layout: bool) -> None:
    """With `compiler`, every usual name leads to that one."""
    folder = root / FOLDER
    folder.mkdir()
    for usual in C_COMPILERS:
        for name, real in (
            (usual, compiler or usual),
            (cpp_compiler(usual), cpp_compiler(compiler or usual)),
        ):
            if program := toolchains.which(real):
                command = shlex.join([program, *(LAYOUT_FLAGS if layout else ())])
                (folder / name).write_text(SCRIPT.format(command=command))
                (folder / name).chmod(0o755)


def recording(root: Path) -> dict[str, str]:
    return {"BENCHBOT_LINKS": str(root / LINKS)}


def recorded_links(root: Path) -> list[RecordedLink]:
    """Oldest first."""
    links = []
    for file in sorted((root / LINKS).glob("*"), key=lambda file: file.lstat().st_mtime_ns):
        cwd, *argv = (read_inside(root, file) or b"").decode(errors="replace").removesuffix("\0").split("\0")
        if "-o" in argv[:-1]:
            links.append(RecordedLink(Path(cwd), tuple(argv)))
    return links
