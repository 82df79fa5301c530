// Reduction, as tasks.
#pragma once

#include <numeric>
#include <swarm/algorithm.h>

namespace swarm {
namespace impl {

// Splits a range in two until it is short. Each split opens a subdomain in which the halves run at
// timestamp 0 and their sum at 1, so no task has to count arrivals.
template <typename Iterator, typename T, typename Op> struct Reduction {
    static constexpr ptrdiff_t leaf_elements = 64;

    T identity;
    Op op;

    // A line each, so that the halves do not conflict.
    T* new_slot() const {
        size_t bytes = std::max<size_t>(sizeof(T), SWARM_CACHE_LINE);
        void* slot = swarm_allocate(bytes, std::max<size_t>(alignof(T), SWARM_CACHE_LINE));
        if (slot == nullptr)
            std::abort();
        return new (slot) T(identity);
    }

    static T take(T* slot) {
        T value = std::move(*slot);
        slot->~T();
        swarm_free(slot);
        return value;
    }

    void operator()(Timestamp, Iterator first, Iterator last, T* result) const {
        if (last - first <= leaf_elements) {
            *result = std::accumulate(first, last, identity, op);
            return;
        }
        Iterator middle = first + (last - first) / 2;
        T *left = new_slot(), *right = new_slot();
        deepen();
        enqueueLambda(*this, 0, NOHINT, first, middle, left);
        enqueueLambda(*this, 0, NOHINT, middle, last, right);
        enqueueLambda([=, op = op](Timestamp) mutable { *result = op(take(left), take(right)); }, 1,
                      NOHINT);
    }
};

} // namespace impl

// Combines the elements in order with the associative `op`, as one atomic step at `ts`, and then
// runs callback(ts, result) as a task.
template <typename Iterator, typename T, typename Op, typename Callback>
void reduce(Iterator first, Iterator last, T identity, Op op, Timestamp ts, Callback callback) {
    using Reduction = impl::Reduction<Iterator, T, Op>;
    auto start = [=, reduction = Reduction{identity, op}](Timestamp ts) {
        T* result = reduction.new_slot();
        // A child in this domain follows the whole subdomain.
        enqueueLambda(
            [result, callback](Timestamp ts) mutable { callback(ts, Reduction::take(result)); }, ts,
            NOHINT);
        reduction(ts, first, last, result);
    };
    enqueueLambda(start, ts, NOHINT);
}

} // namespace swarm
