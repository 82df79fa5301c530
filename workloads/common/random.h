// Seeded randomness that is the same on every host and library, which <random>'s is not.
#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

// Steele, Lea and Flood's SplitMix64.
class Random {
    uint64_t state;

  public:
    explicit Random(uint64_t seed) : state(seed) {}

    uint64_t next() {
        uint64_t bits = state += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    uint32_t below(uint32_t bound) { return next() % bound; }

    // A generator that depends only on this one's state and on `key`.
    Random keyed(uint64_t key) const { return Random(Random(state).next() ^ key); }

    std::vector<uint32_t> permutation(uint32_t count) {
        std::vector<uint32_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        for (uint32_t left = count; left > 1; left--)
            std::swap(order[left - 1], order[below(left)]);
        return order;
    }
};
