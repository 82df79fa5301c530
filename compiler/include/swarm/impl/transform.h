// std::transform, as tasks.
#pragma once

#include <swarm/algorithm.h>

namespace swarm {

// Writes op(element) to `out` onwards, in tasks at `ts`.
template <EnqFlags Flags = NOHINT, typename Input, typename Output, typename Op>
void transform(Input first, Input last, Output out, Op op, Timestamp ts) {
    impl::for_each_line<Flags>(out, last - first, ts, [first, out, op](size_t from, size_t to) {
        std::transform(first + from, first + to, out + from, op);
    });
}

} // namespace swarm
