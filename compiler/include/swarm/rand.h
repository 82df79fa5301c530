// Random numbers that are the same on every run, from a stream for each core.
#pragma once

#include <swarm/impl/per_thread.h>

namespace swarm {
namespace impl {

// A template, so that a C++14 header can define it. It is built before the program's own statics,
// and not on first use, which would make tasks conflict.
template <typename = void> struct Draws {
    static aligned<PerThread<uint64_t>> counts;
};
template <typename Unused>
__attribute__((init_priority(101))) aligned<PerThread<uint64_t>> Draws<Unused>::counts;

} // namespace impl

// SplitMix64's mixing function, over a counter that no two cores share.
inline uint64_t rand64() {
    uint64_t draw = ++impl::Draws<>::counts.value.mine() * swarm_num_threads() + swarm_tid();
    uint64_t bits = draw * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

} // namespace swarm
