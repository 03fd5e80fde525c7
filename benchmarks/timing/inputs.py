"""A pull request for each feature. `scale` multiplies its files and work, or else its rows or cases."""

from dataclasses import dataclass, replace
from pathlib import Path

from app.demo.forge.git import Files
from benchmarks.timing.script import Script, google_benchmark, hyperfine, pyperf
from workers.model.config import CONFIG_FILE, NativeSnippets

WORKLOADS = Path(__file__).parents[1] / "workloads"
# The pull requests do a tenth more work.
BEFORE, AFTER = 1000, 1100
FILES = 3

NATIVE_LIBRARY = """unsigned long mix(unsigned long state, long times) {
    for (long step = 0; step < %d * times; step++) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    return state;
}
"""
NATIVE_PRELUDE = "unsigned long mix(unsigned long state, long times);\n"
RUST_LIBRARY = """pub fn mix(mut state: u64) -> u64 {
    for _ in 0..%d { state = (state ^ (state >> 29)).wrapping_mul(0x9e3779b97f4a7c15); }
    state
}
"""
RUST_MAIN = "fn main() { for n in 0..5000 { std::hint::black_box(mixer::mix(std::hint::black_box(n))); } }"
CSHARP_MAIN = (
    "ulong state = 3; for (int n = 0; n < 20000; n++) state = Lib.Mix(state); return state == 0 ? 1 : 0;"
)
CSHARP_PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><UseAppHost>false</UseAppHost>
<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
</PropertyGroup></Project>"""
SUITE_LIBRARY = """#include <cstdint>
std::uint64_t mix(std::uint64_t state, int row) {
    static const int changed[] = {%s};
    int steps = 1000;
    for (int each : changed) if (each == row) steps = 1100;
    while (steps--) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    return state;
}
"""
SUITE_MAIN = """#include <benchmark/benchmark.h>
#include <cstdint>
std::uint64_t mix(std::uint64_t state, int row);
static void BM_mix(benchmark::State& state) {
    std::uint64_t value = 1;
    for (auto _ : state) value = mix(value, state.range(0));
    benchmark::DoNotOptimize(value);
}
BENCHMARK(BM_mix)->DenseRange(1, %d);
BENCHMARK_MAIN();
"""
CHECK_SNIPPET = """from lib import clamp

PARAMS = {"value": list(range(%d)), "limit": list(range(100))}

def check_clamp(value, limit):
    return clamp(value, limit)
"""
CHECK_LOOP = """from snippet import *
for value in PARAMS["value"]:
    for limit in PARAMS["limit"]:
        print(value, limit, check_clamp(value, limit))
"""


@dataclass(frozen=True)
class Input:
    base: Files
    change: Files
    script: Script | None = None
    # The snippet's file extension, which is also its fence's tag.
    language: str = ""
    snippet: str = ""
    flags: tuple[str, ...] = ()
    # A local repository and its commit, over which `base` is laid.
    history: tuple[Path, str] | None = None


def python(scale: int) -> Input:
    files = _workload("python", scale, "lib.py")
    snippet = (WORKLOADS / "python/snippet.py").read_text()
    filler = _filler("part{n}.py", "def part{n}(x):\n    return x * {n} % 7\n", scale)
    return Input(files[0] | filler, files[1], pyperf(snippet), "py", snippet)


def native(language: str, scale: int, benchmark: str = "") -> Input:
    snippet = NATIVE_PRELUDE + (benchmark or "unsigned long bench_mix(void) { return mix(3, 1); }\n")
    library, sources = f"lib.{language}", f"*.{language}"
    base = {
        library: NATIVE_LIBRARY % (BEFORE * scale),
        CONFIG_FILE: f'[snippets.{language}]\nsources = ["{sources}"]\n',
        **c_filler(language, scale),
    }
    script = google_benchmark(snippet, language, NativeSnippets(sources=(sources,)))
    return Input(base, {library: NATIVE_LIBRARY % (AFTER * scale)}, script, language, snippet)


def rust(scale: int) -> Input:
    filler = _filler("src/part{n}.rs", "pub fn part(x: u64) -> u64 {{ x * {n} % 7 }}\n", scale)
    modules = "".join(f"pub mod {Path(name).stem};\n" for name in filler)
    base = filler | {
        "Cargo.toml": '[package]\nname = "mixer"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": modules + RUST_LIBRARY % (BEFORE * scale),
    }
    build = "cp ../main.rs src; cargo build --release --offline"
    script = hyperfine(build, "{side}/target/release/mixer", {"main.rs": RUST_MAIN})
    snippet = "fn bench_mix() -> u64 { mixer::mix(std::hint::black_box(3)) }\n"
    return Input(base, {"src/lib.rs": modules + RUST_LIBRARY % (AFTER * scale)}, script, "rs", snippet)


def csharp(scale: int) -> Input:
    files = _workload("csharp", scale, "lib.cs")
    filler = _filler("Part{n}.cs", "static class Part{n} {{ static long Of(long x) => x * {n} % 7; }}", scale)
    base = files[0] | filler | {CONFIG_FILE: '[snippets.csharp]\nsources = ["*.cs"]\n'}
    build = (
        "cp ../Main.cs ../app.csproj .; DOTNET_CLI_TELEMETRY_OPTOUT=1 "
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 "
        "dotnet build -c Release -o out --source . --disable-build-servers"
    )
    script = hyperfine(
        build, "dotnet {side}/out/app.dll", {"Main.cs": CSHARP_MAIN, "app.csproj": CSHARP_PROJECT}
    )
    return Input(base, files[1], script, "cs", (WORKLOADS / "csharp/snippet.cs").read_text())


def command_suite(scale: int) -> Input:
    made = native("c", scale)
    files = {
        "main.c": NATIVE_PRELUDE + "int main(void) { return mix(3, 2000) == 0; }\n",
        "Makefile": "CFLAGS = -O2\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) $(LDFLAGS) -o $@ $^\n",
        CONFIG_FILE: 'build = "make"\n[suites.app]\nrun = "./app"\n',
    }
    return Input({**made.base, **files}, made.change, hyperfine("make", "{side}/app"))


def tool_suite(rows: int, changed: tuple[int, ...] = ()) -> Input:
    """By default every row changes."""
    changed = changed or tuple(range(1, rows + 1))
    base = {
        "bench.cpp": SUITE_MAIN % rows,
        "lib.cpp": SUITE_LIBRARY % ", ".join(str(-row) for row in changed),
        "Makefile": (WORKLOADS / "suite/Makefile").read_text(),
        CONFIG_FILE: (WORKLOADS / "suite/benchbot.toml").read_text(),
    }
    change = {"lib.cpp": SUITE_LIBRARY % ", ".join(map(str, changed))}
    return Input(base, change, Script("Google Benchmark", "make", "./bench"))


def pytest_suite(scale: int) -> Input:
    before, after = _workload("python", 1, "lib.py")
    tests = (WORKLOADS / "pytest/test_work.py").read_text()
    files = {f"test_work{n}.py": tests for n in range(scale)}
    files[CONFIG_FILE] = (WORKLOADS / "pytest/benchbot.toml").read_text()
    return Input(before | files, after, Script("pytest-benchmark", measure="pytest"))


def sweep(scale: int) -> Input:
    values = ", ".join(map(str, range(1, 2 * scale + 1)))
    benchmark = f"PARAMS(times, {values});\nunsigned long bench_mix(int times) {{ return mix(3, times); }}\n"
    return native("c", 1, benchmark)


def output_check(scale: int) -> Input:
    snippet = CHECK_SNIPPET % (100 * scale)
    script = Script(
        "cmp",
        measure="PYTHONPATH=. python ../loop.py > outputs",
        compare="cmp base/outputs head/outputs",
        files={"snippet.py": snippet, "loop.py": CHECK_LOOP},
    )
    library = "def clamp(value, limit):\n    return %s\n"
    before, after = library % "min(value, limit)", library % "value if value < limit else limit"
    return Input({"lib.py": before}, {"lib.py": after}, script, "py", snippet)


def perf(scale: int) -> Input:
    return _explained(
        scale,
        "-perf",
        "perf",
        "perf record -o perf.data ./timed-snippet; perf report -i perf.data --stdio",
        "",
    )


def asm(scale: int) -> Input:
    return _explained(
        scale, "-asm", "objdump", "objdump -d lib.o > lib.s", "diff base/lib.s head/lib.s || test $? = 1"
    )


def c_filler(language: str, scale: int) -> dict[str, str]:
    return _filler(f"part{{n}}.{language}", "long part{n}(long x) {{ return x * {n} % 7; }}\n", scale)


def _explained(scale: int, flag: str, tool: str, measure: str, compare: str) -> Input:
    made = native("c", scale)
    assert made.script
    script = replace(
        made.script,
        tool=f"{made.script.tool}, {tool}",
        measure=f"{made.script.measure}; {measure}",
        compare=compare,
    )
    return replace(made, script=script, flags=(flag,))


def _filler(name: str, text: str, scale: int) -> dict[str, str]:
    return {name.format(n=n): text.format(n=n) for n in range(1, FILES * scale + 1)}


def _workload(folder: str, scale: int, library: str) -> list[dict[str, str]]:
    text = (WORKLOADS / folder / library).read_text()
    return [{library: text.replace("ROUNDS = 1000", f"ROUNDS = {n * scale}")} for n in (BEFORE, AFTER)]
