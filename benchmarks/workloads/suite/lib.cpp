#include <cstdint>

constexpr int ROUNDS = 1000;
constexpr int EVERY_20TH = 1;
static volatile unsigned calls;

// Each multiply waits for the one before, so the time is proportional to the count.
std::uint64_t mix(std::uint64_t state) {
    calls = calls + 1;
    volatile int rounds = calls % 20 ? ROUNDS : ROUNDS * EVERY_20TH;
    for (int round = 0, count = rounds; round < count; ++round) {
        state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    }
    return state;
}
