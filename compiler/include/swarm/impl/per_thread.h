// A value for each core, each in its own cache line.
#pragma once

#include <cstdlib>
#include <memory>
#include <swarm.h>
#include <swarm/aligned.h>

namespace swarm {
namespace impl {

// Not a std::vector, which ignores alignment before C++17.
template <typename T> class PerThread {
    aligned<T>* slots;

  public:
    PerThread()
        : slots(static_cast<aligned<T>*>(
              swarm_allocate(swarm_num_threads() * sizeof *slots, alignof(aligned<T>)))) {
        if (slots == nullptr)
            std::abort();
        std::uninitialized_fill(begin(), end(), aligned<T>());
    }
    PerThread(const PerThread&) = delete;
    PerThread& operator=(const PerThread&) = delete;
    ~PerThread() {
        for (aligned<T>& slot : *this)
            slot.~aligned();
        swarm_free(slots);
    }

    T& mine() const { return slots[swarm_tid()].value; }
    aligned<T>* begin() const { return slots; }
    aligned<T>* end() const { return slots + swarm_num_threads(); }
};

} // namespace impl
} // namespace swarm
