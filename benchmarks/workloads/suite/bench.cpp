#include <benchmark/benchmark.h>

#include <cstdint>

std::uint64_t mix(std::uint64_t state);

static void BM_mix(benchmark::State& state) {
    std::uint64_t value = 1;
    for (auto _ : state) {
        value = mix(value);
    }
    benchmark::DoNotOptimize(value);
}
BENCHMARK(BM_mix);

BENCHMARK_MAIN();
