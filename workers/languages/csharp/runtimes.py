"""The .NET SDK, and the runtime that an arm runs on: an installed one, or the one that its checkout built."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from workers.build.project import Side
from workers.build.toolchains import Toolchains
from workers.build.untrusted_files import read_inside
from workers.model.errors import JobError

OLDEST_MAJOR = 8
FRAMEWORK_FILE = re.compile(r"(System|Microsoft\.(CSharp|Win32|VisualBasic)|netstandard|mscorlib)\b.*\.dll")


@dataclass(frozen=True)
class Sdk:
    dotnet: Path
    compiler: Path

    def newest(self, pattern: str) -> Path | None:
        return _newest(self.dotnet.parent.glob(pattern))


@dataclass(frozen=True)
class Runtime:
    major: int
    # What comes before the path of an assembly to run.
    host: tuple[str | Path, ...]
    # The framework's assemblies, to compile against.
    references: tuple[Path, ...]

    @property
    def moniker(self) -> str:
        return f"net{self.major}.0"


def find_sdk(toolchains: Toolchains) -> Sdk:
    found = toolchains.which("dotnet")
    dotnet = Path(found or "/").resolve()
    compiler = _newest(dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll")) if found else None
    if compiler is None:
        raise JobError("config", "C# snippets need the .NET SDK, and this machine has none on its PATH.")
    return Sdk(dotnet, compiler)


def find_runtime(sdk: Sdk, side: Side) -> Runtime:
    """--runtimes wins over a configured host."""
    host = side.recipe.config.snippets.csharp.host
    if host and side.recipe.sha and not side.arm.runtime:
        return _built(side, side.files([host], "host")[-1])
    return _installed(sdk, side.arm.runtime)


def moniker_of(name: str) -> str:
    """People also write net8, net80 and 8.0 for net8.0."""
    version = re.fullmatch(r"(?:net)?([5-9]|[1-3]\d)(?:[._]?0)?", name)
    return f"net{version[1]}.0" if version else name


def _installed(sdk: Sdk, name: str | None) -> Runtime:
    folders = sorted(sdk.dotnet.parent.glob("shared/Microsoft.NETCore.App/*"), key=_version)
    usable = {f"net{major}.0": folder for folder in folders if (major := _major(folder)) >= OLDEST_MAJOR}
    folder = usable.get(moniker_of(name)) if name else _newest(usable.values())
    if folder is None:
        known = ", ".join(usable) or "none"
        raise JobError("config", f"This machine has no .NET runtime {name or 'from 8 on'}. It has: {known}.")
    major = _major(folder)
    # The runtime's own assemblies will do for compiling, but a reference pack is quicker to read.
    pack = sdk.newest(f"packs/Microsoft.NETCore.App.Ref/{major}.*/ref/net{major}.0")
    host = (sdk.dotnet, "exec", "--fx-version", folder.name)
    return Runtime(major, host, _assemblies(pack or folder))


def _built(side: Side, host: Path) -> Runtime:
    core = read_inside(side.root, host.with_name("System.Private.CoreLib.dll")) or b""
    version = re.search(rb"\.NETCoreApp,Version=v(\d\d?)\.", core)
    if version is None:
        problem = f"The host {host.relative_to(side.tree)} has no System.Private.CoreLib.dll beside it"
        raise JobError("build", f"{problem} on {side.arm.name}.")
    return Runtime(int(version[1]), (host,), _assemblies(host.parent))


def _assemblies(folder: Path) -> tuple[Path, ...]:
    return tuple(sorted(path for path in folder.iterdir() if FRAMEWORK_FILE.fullmatch(path.name)))


def _major(folder: Path) -> int:
    return int(folder.name.partition(".")[0])


def _version(path: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", str(path))]


def _newest(paths: Iterable[Path]) -> Path | None:
    return max(paths, key=_version, default=None)
