"""Compiles the driver and the snippet, and lays them out with the project's libraries, ready to run."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from workers.build.log import excerpt
from workers.build.sandbox import hand_over
from workers.languages.csharp.compiler import CompileError, Compiler
from workers.languages.csharp.libraries import build_libraries, read_assembly
from workers.languages.csharp.source import FILE, Diagnostic, Source
from workers.model.errors import JobError

SUPPORT = Path(__file__).parent
DRIVER, SNIPPET = "Benchbot.Driver", "Snippet"
USE_A_SUITE = 'To use all of BenchmarkDotNet, run it as a suite with format = "benchmarkdotnet".'


@dataclass(frozen=True)
class Application:
    driver: Path
    # The snippet's assembly and the project's.
    binaries: Sequence[Path]
    # The compiler's errors for each method that was left out, by its number.
    uncompiled: Sequence[str]
    # Of all the assemblies.
    digest: str


def build_application(compiler: Compiler, code: str) -> Application:
    # One arm compiles the driver for all, and the others would wait for it.
    with ThreadPoolExecutor(1) as meanwhile:
        building = meanwhile.submit(build_libraries, compiler)
        driver = _compile_driver(compiler)
        libraries = building.result()
    snippet, uncompiled = _compile_snippet(compiler, Source(code), libraries.to_compile | driver)
    binaries = {**libraries.to_run, f"{SNIPPET}.dll": read_assembly(snippet, f"{SNIPPET}.dll")}

    folder = compiler.workspace.folder("csharp")
    digest = hashlib.sha256()
    for name, content in (binaries | driver).items():
        digest.update(content)
        (folder / name).write_bytes(content)
    framework = {"name": "Microsoft.NETCore.App", "version": f"{compiler.runtime.major}.0.0"}
    settings = json.dumps({"runtimeOptions": {"framework": framework}})
    (folder / f"{DRIVER}.runtimeconfig.json").write_text(settings)
    hand_over(folder)
    files = [folder / name for name in binaries]
    return Application(folder / f"{DRIVER}.dll", files, uncompiled, digest.hexdigest())


def _compile_driver(compiler: Compiler) -> dict[str, bytes]:
    files = sorted(SUPPORT.glob("*/*.cs"))
    sources = {str(file.relative_to(SUPPORT)): file.read_text(encoding="utf-8") for file in files}
    built = compiler.compile("The driver", DRIVER, sources, {}, ["-target:exe"])
    return {f"{DRIVER}.dll": read_assembly(built, f"{DRIVER}.dll")}


def _compile_snippet(
    compiler: Compiler, source: Source, references: Mapping[str, bytes]
) -> tuple[Path, list[str]]:
    """If only some of the benchmarks do not compile, the others are kept."""
    methods = list(source.methods())
    left_out: dict[int, str] = {}
    first: list[Diagnostic] = []
    while True:
        sources = {FILE: source.without([methods[at] for at in left_out]), "benchbot.cs": source.companion()}
        try:
            built = compiler.compile("The snippet", SNIPPET, sources, references, ["-target:exe"])
        except CompileError as error:
            errors = source.diagnostics(error.output)
            first = first or errors
            _refuse_unsupported(errors)
            inside = {
                at: [each for each in errors if each.offset in it.span] for at, it in enumerate(methods)
            }
            failing = {at: _quote(found) for at, found in inside.items() if found and at not in left_out}
            left_out |= failing
            # Errors in signatures hide those in bodies, so it may take another turn to find them all.
            if not failing or len(left_out) == len(methods) or sum(map(len, inside.values())) < len(errors):
                raise JobError("build", error.message, _quote(first) or error.excerpt) from error
        else:
            return built, list(left_out.values())


def _refuse_unsupported(errors: Sequence[Diagnostic]) -> None:
    if missing := [error for error in errors if error.unsupported]:
        names = ", ".join(list(dict.fromkeys(str(error.unsupported) for error in missing))[:10])
        message = f"Snippets do not have this part of BenchmarkDotNet: {names}. {USE_A_SUITE}"
        raise JobError("build", message, _quote(missing))


def _quote(errors: Sequence[Diagnostic]) -> str:
    return excerpt("\n".join(error.text for error in errors))
