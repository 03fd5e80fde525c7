"""Other tools at their default settings."""

import json
import subprocess
import time

from benchmarks.calibration.outcome import Outcome, direction
from workers.measure.stats import REPORT_ALPHA, unpaired_ratio

DECLARATIONS = 'extern "C" void prepare(); extern "C" unsigned long work();\n'
GOOGLE_MAIN = """#include <benchmark/benchmark.h>
static void Work(benchmark::State &state) {
    prepare();
    for (auto _ : state) benchmark::DoNotOptimize(work());
}
BENCHMARK(Work);
BENCHMARK_MAIN();
"""
# Enough calls that start-up does not dilute a planted change.
PLAIN_MAIN = "int main() { prepare(); for (int call = 0; call < %d; call++) work(); }\n"
PLAIN_CALLS = {"alu": 100_000, "memory": 20_000, "layout": 10_000}
ASV_CONFIG = {
    "version": 1,
    "project": "lib",
    "benchmark_dir": "asv_benchmarks",
    "branches": ["main"],
    "environment_type": "existing",
}


def google_benchmark(repository, head, scratch):
    """One run a side gives no test, so any difference past the threshold counts."""
    programs = _build(repository, head, scratch, GOOGLE_MAIN, "-lbenchmark")
    started = time.monotonic()
    reports = [json.loads(_run(program, "--benchmark_format=json")) for program in programs]
    base, value = (report["benchmarks"][0]["cpu_time"] for report in reports)
    return Outcome(direction(value / base, True), value / base, time.monotonic() - started)


def hyperfine(repository, head, scratch):
    """It gives no verdict of its own, so its runs get Welch's test at 1%."""
    programs = _build(repository, head, scratch, PLAIN_MAIN % PLAIN_CALLS[repository.workload.name])
    started = time.monotonic()
    _run("hyperfine", "--export-json", scratch / "times.json", *programs)
    seconds = time.monotonic() - started
    base, value = (result["times"] for result in json.loads((scratch / "times.json").read_text())["results"])
    found = unpaired_ratio(base, value, REPORT_ALPHA)
    return Outcome(
        direction(found.ratio, found.low > 1 or found.high < 1), found.ratio, seconds, found.low, found.high
    )


def pyperf(repository, head, scratch):
    folders = _export(repository, head, scratch)
    started = time.monotonic()
    for folder in folders:
        _run("pyperf", "timeit", "-s", "from lib import work", "work()", "-o", "times.json", cwd=folder)
    seconds = time.monotonic() - started
    files = [folder / "times.json" for folder in folders]
    runs = [json.loads(file.read_text())["benchmarks"][0]["runs"] for file in files]
    base, value = (sum(sum(run.get("values", ())) for run in side) for side in runs)
    significant = "not significant" not in _run("pyperf", "compare_to", *files).lower()
    return Outcome(direction(value / base, significant), value / base, seconds)


def pytest_benchmark(repository, head, scratch):
    """It gives no test either, so any difference past the threshold counts."""
    folders = _export(repository, head, scratch)
    started = time.monotonic()
    for folder in folders:
        _run("pytest", "--benchmark-json=times.json", cwd=folder)
    seconds = time.monotonic() - started
    reports = [json.loads((folder / "times.json").read_text()) for folder in folders]
    base, value = (report["benchmarks"][0]["stats"]["mean"] for report in reports)
    return Outcome(direction(value / base, True), value / base, seconds)


def asv(repository, head, scratch):
    (scratch / "asv_benchmarks").mkdir()
    (scratch / "asv_benchmarks/__init__.py").write_text(
        "from lib import work\n\ndef time_work():\n    work()\n"
    )
    (scratch / "asv.conf.json").write_text(json.dumps({**ASV_CONFIG, "repo": str(repository.path)}))
    home = ("env", f"HOME={scratch}")
    _run(*home, "asv", "machine", "--yes", cwd=scratch)
    shas, folders = (repository.main, head), _export(repository, head, scratch)
    started = time.monotonic()
    for sha, folder in zip(shas, folders, strict=True):
        run = ("asv", "run", "--python=same", f"--set-commit-hash={sha}", "--record-samples")
        _run(*home, f"ASV_PYTHONPATH={folder}", f"PYTHONPATH={folder}", *run, cwd=scratch)
    seconds = time.monotonic() - started
    table = _run(*home, "asv", "compare", "--python=same", *shas, cwd=scratch)
    mark, _, _, ratio = (
        cell.strip()
        for cell in next(line for line in table.splitlines() if "time_work" in line).split("|")[1:5]
    )
    return Outcome({"+": "slower", "-": "faster"}.get(mark, "same"), float(ratio.lstrip("~")), seconds)


def _export(repository, head, scratch):
    return [repository.export(sha, scratch / name) for sha, name in ((repository.main, "a"), (head, "b"))]


def _build(repository, head, scratch, main, *libraries):
    main_object = repository.path.parent / f"main{hash(main)}.o"
    if not main_object.exists():
        (scratch / "main.cpp").write_text(DECLARATIONS + main)
        _run("c++", "-O2", "-c", scratch / "main.cpp", "-o", main_object)
    folders = _export(repository, head, scratch)
    for folder in folders:
        _run(
            "cc",
            "-O2",
            main_object,
            *sorted(folder.glob("*.c")),
            *libraries,
            "-lstdc++",
            "-o",
            folder / "bench",
        )
    return [folder / "bench" for folder in folders]


def _run(*command, cwd=None):
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout
