#include <cstdint>

constexpr int ROUNDS = 1000;

// Each multiply waits for the one before, so the time is proportional to the count.
std::uint64_t mix(std::uint64_t state) {
    for (int round = 0; round < ROUNDS; ++round) {
        state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    }
    return state;
}
