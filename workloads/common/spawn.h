// Ways of spawning that several workloads share.
#pragma once

#include <swarm/algorithm.h>

using swarm::Hint;
using swarm::Timestamp;

// Calls spawn(ts, arc) for each of the vertex's arcs, through spawner tasks if there are too many
// for a task that has `Others` more children. Keeping that rare case out of line spares the common
// one a stack frame.
template <uint32_t Others = 0, typename VertexType, typename ArcType, typename Spawn>
inline void spawn_for_arcs(Timestamp ts, const VertexType& vertex, const ArcType* arcs,
                           Spawn spawn) {
    constexpr uint32_t room = swarm::max_children - Others;
    const ArcType *first = arcs + vertex.first_arc, *last = arcs + vertex.end_arc;
    if (pls_unlikely(vertex.end_arc - vertex.first_arc > room)) {
        auto through_spawners = [](Timestamp ts, const ArcType* first, const ArcType* last,
                                   Spawn spawn) __attribute__((noinline)) {
            swarm::enqueue_all<NOHINT, room>(first, last, spawn, ts);
        };
        return through_spawners(ts, first, last, spawn);
    }
    for (; first != last; ++first)
        spawn(ts, *first);
}

// Calls spawn(ts, rank) for each rank below `count`, which owns the `Span` timestamps from `ts` on.
template <Timestamp Span, typename Spawn> void spawn_in_order(uint64_t count, Spawn spawn) {
    swarm::enqueue_all(
        swarm::u64it(0), swarm::u64it(count), spawn, [](uint64_t rank) { return Span * rank; },
        [](uint64_t) { return NOHINT; });
}
