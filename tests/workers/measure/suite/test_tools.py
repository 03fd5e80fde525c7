"""The real tools, each with a change far larger than any noise."""

import subprocess

import pytest

from tests.workers.measure.suite.jobs import by_name, compare, notes, suite

GOOGLE = """
#include <benchmark/benchmark.h>
#include "work.h"
template <class T> void BM_sum(benchmark::State& state) {
    for (auto _ : state) for (T at = 0; at < WORK * state.range(0); ++at) benchmark::DoNotOptimize(at);
    state.SetItemsProcessed(state.iterations());
}
BENCHMARK(BM_sum<int>)->Name("BM_sum<int>+(x)")->Arg(1)->Arg(10)->Repetitions(2);
void BM_broken(benchmark::State& state) { state.SkipWithError("no device"); }
BENCHMARK(BM_broken);
BENCHMARK_MAIN();
"""
AWKWARD = """
#include <benchmark/benchmark.h>
#include <chrono>
#include <unistd.h>
#include "work.h"
void BM_sleeps(benchmark::State& state) {
    static int calls;
    for (auto _ : state) {
        for (int at = 0; at < 1000; ++at) benchmark::DoNotOptimize(at);
        if (CHANGED && ++calls % 200 == 0) usleep(5000);
    }
}
BENCHMARK(BM_sleeps);
void BM_starts_slowly(benchmark::State& state) {
    using Clock = std::chrono::steady_clock;
    static bool ready = !CHANGED;
    for (auto _ : state) {
        if (!ready) for (auto end = Clock::now() + std::chrono::microseconds(400); Clock::now() < end;) {}
        ready = true;
        for (int at = 0; at < 10; ++at) benchmark::DoNotOptimize(at);
    }
}
BENCHMARK(BM_starts_slowly);
BENCHMARK_MAIN();
"""
GO = """package work
import "testing"
var sink []byte
var total int
func BenchmarkSum(b *testing.B) {
    for _, name := range []string{"size=1", "a+b"} {
        b.Run(name, func(b *testing.B) {
            for i := 0; i < b.N; i++ {
                for j := 0; j < work; j++ { total += j }
                if work > 100 { sink = make([]byte, 64) }
            }
        })
    }
}
func BenchmarkBroken(b *testing.B) { b.Fatal("no device") }
"""
PYTEST = """
import pytest
from work import WORK

@pytest.mark.parametrize("size", [1, "a b"])
def test_sum(benchmark, size):
    benchmark(sum, range(WORK))

def test_other(benchmark):
    raise RuntimeError("--filter should have left this out")
"""


@pytest.mark.needs("c++", "bwrap")
def test_google_benchmark(tmp_path):
    build = 'build = "c++ -O1 -c bench.cpp && c++ bench.o -o bench -lbenchmark -lpthread"'
    config = suite("./bench --benchmark_out={out}", "google-benchmark", build)
    main = {"bench.cpp": GOOGLE, "work.h": "#define WORK 100"}
    results = compare(
        tmp_path, main, {"work.h": "#define WORK 1000"}, config, budget_seconds=5, threshold_percent=50
    )
    rows = by_name(results)
    assert rows.pop("BM_broken ns").problem == "failed: no device"
    assert len(rows) == 4 and all(row.verdict == "slower" for row in rows.values())
    assert rows["BM_sum<int>+(x) 10 items/s"].ratio < 1 < rows["BM_sum<int>+(x) 10 ns"].ratio
    assert notes(results) == {"measure.layout_varied"}


@pytest.mark.needs("c++", "bwrap")
def test_short_repetitions_miss_no_sleep_and_time_no_first_call(tmp_path):
    build = 'build = "c++ -O1 -c bench.cpp && c++ bench.o -o bench -lbenchmark -lpthread"'
    config = suite("./bench --benchmark_out={out}", "google-benchmark", build)
    main = {"bench.cpp": AWKWARD, "work.h": "#define CHANGED 0"}
    pr = {"work.h": "#define CHANGED 1"}
    rows = by_name(compare(tmp_path, main, pr, config, budget_seconds=3, threshold_percent=50, layout=False))
    assert rows["BM_sleeps ns"].ratio > 5
    assert 0.3 < rows["BM_starts_slowly ns"].ratio < 3


@pytest.mark.needs("go")
def test_go(tmp_path):
    main = {"go.mod": "module sums\n", "work_test.go": GO, "work.go": "package work\nconst work = 10\n"}
    # Outside the sandbox, so that the standard library need not be compiled for each side.
    cache = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True).stdout.strip()
    pr, config = {"work.go": "package work\nconst work = 1000\n"}, suite("go test -bench . -benchmem", "go")
    results = compare(tmp_path, main, pr, config, env={"GOCACHE": cache}, sandbox=False, budget_seconds=0.5)
    rows = by_name(results)
    assert rows["BenchmarkBroken ns"].problem == "failed"
    assert rows["BenchmarkSum 1 ns"].ratio > 3 and rows["BenchmarkSum/a+b ns"].ratio > 3
    assert (rows["BenchmarkSum 1 allocs/op"].base, rows["BenchmarkSum 1 allocs/op"].value) == (0, 1)
    assert notes(results) == {"measure.layout_varied", "suite.bad_exit"}


def test_pytest_benchmark(tmp_path):
    run = "python -m pytest --benchmark-json={out}"
    config = suite(run, "pytest-benchmark", 'requirements = ["pytest", "pytest-benchmark"]')
    main = {"test_work.py": PYTEST, "work.py": "WORK = 100"}
    results = compare(tmp_path, main, {"work.py": "WORK = 10_000"}, config, filters=["*test_sum*"])
    rows = by_name(results)
    assert set(rows) == {"test_work.py::test_sum 1 ns", "test_work.py::test_sum a b ns"}
    assert all(row.ratio > 3 for row in rows.values())
    assert not notes(results)


@pytest.mark.needs("hyperfine")
def test_hyperfine(tmp_path):
    config = suite("hyperfine -N -L job one,two 'sh work.sh {job}' --export-json {out}", "hyperfine")
    rows = by_name(
        compare(tmp_path, {"work.sh": "true"}, {"work.sh": "sleep 0.05"}, config, budget_seconds=0.5)
    )
    assert set(rows) == {"sh work.sh {job} one ns", "sh work.sh {job} two ns"}
    assert all(row.value > 50e6 and row.ratio > 1 for row in rows.values())
