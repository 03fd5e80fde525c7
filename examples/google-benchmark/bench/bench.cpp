#include <benchmark/benchmark.h>

#include "count.h"

static std::string text_of(std::size_t size) {
    std::string text(size, 'x');
    for (std::size_t at = 7; at < size; at += 8) text[at] = at % 512 == 511 ? '\n' : ' ';
    return text;
}

static void BM_lines(benchmark::State& state) {
    const std::string text = text_of(state.range(0));
    for (auto _ : state) benchmark::DoNotOptimize(count_lines(text));
}
BENCHMARK(BM_lines)->ArgName("bytes")->Arg(1 << 10)->Arg(1 << 16);

static void BM_words(benchmark::State& state) {
    const std::string text = text_of(state.range(0));
    for (auto _ : state) benchmark::DoNotOptimize(count_words(text));
}
BENCHMARK(BM_words)->ArgName("bytes")->Arg(1 << 10)->Arg(1 << 16);

BENCHMARK_MAIN();
