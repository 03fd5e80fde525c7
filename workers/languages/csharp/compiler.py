"""Runs csc in a sandbox, and keeps what it makes for any arm or job that would make the same."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from workers.build.log import excerpt
from workers.build.project import Side
from workers.build.sandbox import Access, hand_over
from workers.build.session import Command
from workers.build.workspace import Workspace
from workers.languages.csharp.runtimes import Runtime, Sdk
from workers.model.errors import JobError

IMPLICIT_USINGS = (
    *("System", "System.Collections.Generic", "System.IO", "System.Linq"),
    *("System.Net.Http", "System.Threading", "System.Threading.Tasks"),
)
FLAGS = (
    *("-nologo", "-nostdlib", "-optimize+", "-unsafe", "-deterministic", "-debug:embedded"),
    *("-langversion:preview", "-nullable:annotations", "-warn:0", "-utf8output"),
)
# The SDK's programs run briefly and sort nothing, so they do without what only pays in a long run.
TOOL_ENV = {"DOTNET_gcServer": "0", "DOTNET_TieredPGO": "0", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
NEEDS_GENERATOR = re.compile(r"GeneratedRegex|LibraryImport|JsonSerializable")


class CompileError(JobError):
    def __init__(self, what: str, arm: str, output: str) -> None:
        super().__init__("build", f"{what} does not compile on {arm}.", excerpt(output))
        self.output = output


@dataclass(frozen=True)
class Compiler:
    workspace: Workspace
    side: Side
    sdk: Sdk
    runtime: Runtime

    def compile(
        self,
        what: str,
        name: str,
        sources: Mapping[str, str],
        references: Mapping[str, bytes],
        flags: Sequence[str],
    ) -> Path:
        """The folder that holds the assembly `name`. Sources and references are given by file name."""
        usings = "".join(f"global using global::{space};\n" for space in IMPLICIT_USINGS)
        sources = {**sources, "benchbot-usings.cs": usings}
        inputs = {**{file: code.encode() for file, code in sources.items()}, **references}
        arguments = [*FLAGS, *flags, f"-define:{';'.join(self._symbols())}", f"-out:../{name}.dll"]
        arguments += [f'-r:"{path}"' for path in (*self.runtime.references, *references)]
        arguments += [f'-analyzer:"{path}"' for path in self._generators(sources)]
        arguments += [f'"./{file}"' for file in sources]

        def fill(folder: Path) -> None:
            work = folder / "inputs"
            files = {**inputs, "csc.rsp": "\n".join([*arguments, f'-pathmap:"{work}"=.']).encode()}
            for file, content in files.items():
                (work / file).parent.mkdir(parents=True, exist_ok=True)
                (work / file).write_bytes(content)
            hand_over(folder)
            arm, access = self.side.arm.name, Access(self.side.read, (folder,))
            with closing(self.workspace.session(arm, access, work, TOOL_ENV)) as session:
                compiled = session.run(Command([self.sdk.dotnet, self.sdk.compiler, "-noconfig", "@csc.rsp"]))
            if not compiled.ok:
                raise CompileError(what, arm, re.sub(r"(?m)^\./", "", compiled.output))

        # The inputs never run and are all in the key, so any trust scope may share the result.
        digests = {file: hashlib.sha256(content).hexdigest() for file, content in inputs.items()}
        return self.workspace.cached(["csc", self.sdk.compiler, arguments, digests], fill)

    def _symbols(self) -> list[str]:
        major = self.runtime.major
        reached = [f"NET{each}_0" for each in range(5, major + 1)]
        reached += [f"NETCOREAPP{each}" for each in ("2_0", "2_1", "3_0", "3_1")]
        return [
            "RELEASE",
            "TRACE",
            "NET",
            "NETCOREAPP",
            f"NET{major}_0",
            *(f"{r}_OR_GREATER" for r in reached),
        ]

    def _generators(self, sources: Mapping[str, str]) -> list[Path]:
        """Loading them doubles the time of a small compilation, so they come only when named."""
        folder = self.sdk.newest("packs/Microsoft.NETCore.App.Ref/*/analyzers/dotnet/cs")
        needed = any(map(NEEDS_GENERATOR.search, sources.values()))
        return sorted(folder.glob("*.dll")) if folder and needed else []
