"""The project's own assemblies for one arm, from the keys of [snippets.csharp]."""

from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from workers.build.project import writable_copy
from workers.build.sandbox import hand_over
from workers.build.session import Command
from workers.build.untrusted_files import read_inside, read_text_inside
from workers.languages.csharp.compiler import TOOL_ENV, Compiler
from workers.model.errors import JobError

LIBRARY = "Library"
FRIEND = '[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Snippet")]\n'
BUILD_ENV = {
    **TOOL_ENV,
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
}
BUILD_FLAGS = (
    *("--configuration", "Release", "--disable-build-servers", "-maxcpucount:1"),
    *("-p:UseAppHost=false", "-p:NuGetAudit=false", "-p:CopyLocalLockFileAssemblies=true"),
)


@dataclass
class Libraries:
    """Assemblies by file name."""

    to_run: dict[str, bytes] = field(default_factory=dict)
    # Without method bodies where possible, so that arms with the same API share one compiled snippet.
    to_compile: dict[str, bytes] = field(default_factory=dict)


def build_libraries(compiler: Compiler) -> Libraries:
    side, config = compiler.side, compiler.side.recipe.config.snippets.csharp
    found = [(side.root, path) for path in side.files(config.references, "references")]
    for project in side.files(config.projects, "projects"):
        folder = _build_project(compiler, project.relative_to(side.tree))
        found += [(folder, path) for path in sorted(folder.glob("*.dll"))]
    assemblies = {path.name: read_assembly(folder, path) for folder, path in found}
    libraries = Libraries(dict(assemblies), dict(assemblies))
    if files := side.files(config.sources, "sources"):
        sources = {str(file.relative_to(side.tree)): read_text_inside(side.root, file) for file in files}
        sources["benchbot-friend.cs"] = FRIEND
        flags = ["-target:library", "-refout:../api.dll"]
        folder = compiler.compile("The library", LIBRARY, sources, assemblies, flags)
        libraries.to_run[f"{LIBRARY}.dll"] = read_assembly(folder, f"{LIBRARY}.dll")
        libraries.to_compile[f"{LIBRARY}.dll"] = read_assembly(folder, "api.dll")
    return libraries


def read_assembly(folder: Path, path: Path | str) -> bytes:
    content = read_inside(folder, path)
    if content is None:
        raise JobError("build", f"{Path(path).name} is not a file inside the checkout or its build.")
    return content


def _build_project(compiler: Compiler, project: Path) -> Path:
    """For the arm's runtime, whatever the project targets, since other frameworks need a download."""
    workspace, side, moniker = compiler.workspace, compiler.side, compiler.runtime.moniker

    def fill(folder: Path) -> None:
        hand_over(folder)
        target = [f"-p:TargetFramework={moniker}", f"-p:TargetFrameworks={moniker}"]
        # With an empty source, packages come only from those that the setup step restored.
        places: list[str | Path] = ["--source", folder, "--output", folder]
        argv = [compiler.sdk.dotnet, "build", f"./{project}", *BUILD_FLAGS, *target, *places]
        with closing(writable_copy(workspace, side, [folder]).session) as session:
            session.check(Command(argv, BUILD_ENV), "build", f"Building {project}")

    return workspace.cached(
        ["dotnet build", side.root, side.recipe.sha, compiler.sdk.compiler, project, moniker], fill
    )
