"""Guesses at a repository's build, suites and snippet settings."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from app.scaffold.tree import Tree
from workers.model.config import CSharpSnippets, NativeSnippets, RepoConfig, Snippets, Suite

CPP_SOURCES = ("*.cc", "*.cpp", "*.cxx")
MAKEFILES = ("GNUmakefile", "Makefile", "makefile")
BENCHMARK_FOLDERS = {"bench", "benches", "benchmark", "benchmarks", "perf"}
MAX_LISTED = 20
# A table of dependencies that is not empty. Cargo resolves even those for tests before it builds a library.
CARGO_DEPENDENCY = r'^\[[^]\n]*dependencies(\.|\](\s|#.*\n)*[\w"])'


def survey(tree: Tree) -> RepoConfig:
    build, native = _google_benchmark(tree)
    python = dict(_pytest(tree))
    suites = {**native, **dict(_go(tree)), **python, **dict(_criterion(tree)), **dict(_dotnet(tree))}
    fetches = {
        "go mod download": "go" in suites and re.search(r"^require\b", tree.text("go.mod"), re.MULTILINE),
        "cargo fetch": tree.has("Cargo.toml") and tree.holding(CARGO_DEPENDENCY, "Cargo.toml"),
        "dotnet restore": any(suite.format == "benchmarkdotnet" for suite in suites.values()),
    }
    if "go" in suites:
        # Fills Go's cache, which is kept with the build.
        build = " && ".join(
            filter(None, [build, suites["go"].run.replace("-bench . -benchmem", "-run '^$'")])
        )
    setup = " && ".join(command for command, needed in fetches.items() if needed)
    return RepoConfig(
        setup=setup or None,
        network=bool(setup),
        build=build,
        requirements=("pytest", "pytest-benchmark") if python else (),
        default_suite=next(iter(suites)) if len(suites) > 1 else None,
        snippets=Snippets(c=_native(tree, ["*.c"]), cpp=_native(tree, CPP_SOURCES), csharp=_csharp(tree)),
        suites=suites,
    )


def _google_benchmark(tree: Tree) -> tuple[str | None, dict[str, Suite]]:
    sources = tree.holding(r"#\s*include\s*[<\"]benchmark/benchmark\.h", *CPP_SOURCES)
    if tree.has("CMakeLists.txt"):
        programs = {name: f"build/{path}" for name, path in _cmake_programs(tree, sources)}
        lists = tree.text("CMakeLists.txt")
        options = re.findall(r"(?i)\boption\s*\(\s*(\w*BENCH\w*)", lists)
        configure = ["cmake -B build -DCMAKE_BUILD_TYPE=Release", *(f"-D{name}=ON" for name in options)]
        build = f"{' '.join(configure)} && cmake --build build -j $(nproc) --target {' '.join(programs)}"
    else:
        programs = {name: f"./{name}" for name in _make_programs(tree, sources)}
        build = f"make -j $(nproc) {' '.join(programs)}"
    paths = _benchmark_folders(sources)
    suites = {
        PurePosixPath(name).name: Suite(
            run=f"{shlex.quote(program)} --benchmark_out={{out}}", format="google-benchmark", paths=paths
        )
        for name, program in programs.items()
    }
    return build if suites else None, suites


def _cmake_programs(tree: Tree, sources: Sequence[PurePosixPath]) -> Iterator[tuple[str, PurePosixPath]]:
    names = {source.name for source in sources}
    for lists in tree.named("CMakeLists.txt"):
        for target, inputs in re.findall(
            r"(?i)\b(?:add_executable|target_sources)\s*\(\s*([\w.-]+)\s([^()]*)\)", tree.text(lists)
        ):
            if names.intersection(re.split(r'[\s"/]', inputs)):
                yield target, lists.parent / target


def _make_programs(tree: Tree, sources: Sequence[PurePosixPath]) -> Iterator[str]:
    stems = {source.stem for source in sources}
    rules = next((tree.text(name) for name in MAKEFILES if tree.has(name)), "")
    for target, inputs in re.findall(r"^([\w/-]+) *:(?!=)(.*)", rules, re.MULTILINE):
        files = map(PurePosixPath, inputs.split())
        if any(file.suffix and file.stem in stems for file in files):
            yield target


def _go(tree: Tree) -> Iterator[tuple[str, Suite]]:
    other_modules = {module.parent for module in tree.named("*/go.mod")}
    found = tree.holding(r"^func Benchmark", "*_test.go")
    tests = [test for test in found if other_modules.isdisjoint(test.parents)]
    if tree.has("go.mod") and tests:
        folders = sorted({f"./{test.parent}".removesuffix("/.") for test in tests})
        packages = shlex.join(folders) if len(folders) <= MAX_LISTED else "./..."
        yield "go", Suite(run=f"go test -bench . -benchmem {packages}", format="go")


def _pytest(tree: Tree) -> Iterator[tuple[str, Suite]]:
    if tests := tree.holding(r"def test\w*\([^)]*\bbenchmark\b", "*.py"):
        files = shlex.join(map(str, tests)) + " " if len(tests) <= MAX_LISTED else ""
        # Many projects disable benchmarks in their settings, so that tests stay quick.
        run = f"python -m pytest {files}--benchmark-only --benchmark-enable --benchmark-json={{out}}"
        yield "pytest", Suite(run=run, format="pytest-benchmark", paths=_benchmark_folders(tests))


def _criterion(tree: Tree) -> Iterator[tuple[str, Suite]]:
    for source in tree.holding(r"\bcriterion_main!", "benches/*.rs") if tree.has("Cargo.toml") else ():
        run = f"cargo bench --offline --bench {shlex.quote(source.stem)}"
        yield source.stem, Suite(run=run, format="criterion", paths=_benchmark_folders([source]))


def _dotnet(tree: Tree) -> Iterator[tuple[str, Suite]]:
    for project in tree.holding(r'Include="BenchmarkDotNet"', "*.csproj"):
        start = f"dotnet run -c Release --no-restore --project {shlex.quote(str(project))}"
        run = f"{start} -- --exporters json --artifacts {{out}}"
        yield project.stem, Suite(run=run, format="benchmarkdotnet", paths=_benchmark_folders([project]))


def _benchmark_folders(files: Sequence[PurePosixPath]) -> tuple[str, ...]:
    """Only folders that hold nothing else, since the base gets the PR's copy of them."""
    found = {file.parent for file in files if file.parent.name.lower() in BENCHMARK_FOLDERS}
    return tuple(f"{folder}/" for folder in sorted(found))


def _native(tree: Tree, globs: Sequence[str]) -> NativeSnippets:
    programs = tree.holding(r"\bmain\s*\(|\bBENCHMARK", *globs)
    sources = [
        str(path)
        for path in tree.named(*globs)
        if path not in programs
        and not re.search("test|fuzz", path.name)
        and (len(path.parts) == 1 or path.parts[0] in ("src", "lib"))
    ]
    if not sources or len(sources) > MAX_LISTED:
        return NativeSnippets()
    headers = {path.parts[0] if path.parts[1:] else "." for path in tree.named("*.h", "*.hpp")}
    return NativeSnippets(
        sources=tuple(sources), include=tuple(sorted(headers & {".", "include", "src", "lib"}))
    )


def _csharp(tree: Tree) -> CSharpSnippets:
    others = tree.holding(r"<OutputType>\s*Exe|Microsoft\.NET\.Test\.Sdk", "*.csproj")
    libraries = [str(project) for project in tree.named("*.csproj") if project not in others]
    return CSharpSnippets(projects=tuple(libraries)) if len(libraries) == 1 else CSharpSnippets()
