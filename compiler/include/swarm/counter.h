// A counter that tasks on different cores can add to without conflict.
#pragma once

#include <swarm/impl/per_thread.h>

namespace swarm {

// Aligned so that no write to a neighbour aborts the tasks that only read its pointer.
template <typename T> class alignas(SWARM_CACHE_LINE) ParallelCounter {
    impl::PerThread<T> parts;

  public:
    ParallelCounter(T initial = T()) { *this += initial; }

    void operator+=(T amount) { parts.mine() += amount; }
    void operator++() { *this += 1; }
    void operator++(int) { *this += 1; }

    T reduce() const {
        T total = T();
        for (const aligned<T>& part : parts)
            total += part.value;
        return total;
    }
};

} // namespace swarm
