"""The baseline: a fresh clone, each side built in turn, and the usual tool at its defaults."""

import re
import shlex
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from workers.model.config import NativeSnippets

SIDES = ("base", "head")


@dataclass(frozen=True)
class Script:
    """`build` and `measure` run in each side's checkout. `compare` runs one folder up, beside `files`."""

    tool: str
    build: str = ""
    measure: str = ""
    compare: str = ""
    files: Mapping[str, str] = field(default_factory=dict)


def shell(command: str, folder: Path) -> float:
    """The seconds that it took."""
    started = time.monotonic()
    done = subprocess.run(
        ["bash", "-ec", command], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} ended with {done.returncode}: {(done.stdout + done.stderr)[-1000:]}")
    return time.monotonic() - started


def run_script(script: Script, url: str, base: str, head: str, folder: Path) -> dict[str, float]:
    folder.mkdir()
    for name, text in script.files.items():
        (folder / name).write_text(text)
    clone = f"git clone {url} base; cd base; git checkout {base}; git worktree add ../head {head}"
    return {
        "fetch": shell(clone, folder),
        "build": sum(shell(script.build, folder / side) for side in SIDES),
        "measure": sum(shell(script.measure, folder / side) for side in SIDES)
        + shell(script.compare, folder),
    }


def pyperf(snippet: str, build: str = "") -> Script:
    timeit = "PYTHONPATH=..:site:src:. pyperf timeit --inherit-environ PYTHONPATH --append times.json"
    runs = [
        f"{timeit} --name {name} -s 'from snippet import {name}' '{name}()'" for name in _benchmarks(snippet)
    ]
    compare = "pyperf compare_to base/times.json head/times.json"
    return Script("pyperf", build, "\n".join(runs), compare, {"snippet.py": snippet})


def google_benchmark(snippet: str, language: str, native: NativeSnippets, build: str = "") -> Script:
    """For a snippet whose benchmarks take no argument, or the one whole number of its PARAMS."""
    swept = re.search(r"PARAMS\(\w+,(.*?)\)", snippet)
    arguments = "".join(f"->Arg({value})" for value in swept[1].split(",")) if swept else ""
    # C++ is included, since a function's type is part of its symbol. C is compiled by itself.
    included = language == "cpp"
    declared = ["#define PARAMS(...)", '#include "snippet.cpp"'] if included else ['extern "C" void setup();']
    main = ["#include <benchmark/benchmark.h>", *declared]
    for name in _benchmarks(snippet):
        main += [
            "" if included else f'extern "C" void {name}({"int" if swept else ""});',
            f"static void time_{name}(benchmark::State& state) {{ auto* volatile call = {name};",
            "setup();" if re.search(r"\bvoid setup\(", snippet) else "",
            f"for (auto _ : state) call({'state.range(0)' if swept else ''}); }}",
            f"BENCHMARK(time_{name}){arguments};",
        ]
    flags = shlex.join([*native.flags, "-I.", *(f"-I{folder}" for folder in native.include)])
    compiler = "c++ -c" if included else "cc '-DPARAMS(...)=' -c ../snippet.c"
    link = f"-o timed-snippet ../main.cpp *.o {' '.join(native.libraries)} -lbenchmark -lpthread"
    steps = [build, f"{compiler} {flags} {' '.join(native.sources)}", f"c++ -O2 {flags * included} {link}"]
    files = {f"snippet.{language}": snippet, "main.cpp": "\n".join([*main, "BENCHMARK_MAIN();"])}
    return Script("Google Benchmark", "\n".join(steps), "./timed-snippet", files=files)


def hyperfine(build: str, command: str, files: Mapping[str, str] | None = None) -> Script:
    commands = [command.format(side=side) for side in SIDES]
    return Script("hyperfine", build, compare=shlex.join(["hyperfine", *commands]), files=files or {})


def _benchmarks(snippet: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\b(bench_\w+)\(", snippet)))
