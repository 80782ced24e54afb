// Random numbers that are a function of their place, so that any engine, thread or machine gets the same
// ones.
#pragma once

#include <cstdint>

namespace lab {

// One step of Steele, Lea and Flood's SplitMix64.
constexpr uint64_t split_mix(uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

constexpr uint64_t random_bits(uint64_t seed, uint64_t x, uint64_t y) {
    return split_mix(split_mix(split_mix(seed) ^ x) ^ y);
}

// Uniform in [0, 1).
constexpr double random_fraction(uint64_t seed, uint64_t x, uint64_t y) {
    return double(random_bits(seed, x, y) >> 11) * 0x1p-53;
}

}  // namespace lab
