// The record that the task versions keep for each node.
#pragma once

#include <swarm/algorithm.h>

#include "graph.h"

// All that a task needs of a node lies in one cache line, which is the task's hint.
struct alignas(16) Vertex {
    uint64_t value;
    uint32_t first_arc, end_arc;
};

inline void reset_vertices(std::vector<Vertex>& vertices, const Graph& graph, uint64_t value) {
    vertices.resize(graph.nodes);
    for (Node node = 0; node < graph.nodes; node++)
        vertices[node] = {value, graph.first[node], graph.first[node + 1]};
}

// Calls spawn(ts, arc) for each of the vertex's arcs, through spawner tasks if there are too many.
// Keeping that rare case out of line spares the common one a stack frame.
template <typename ArcType, typename Spawn>
inline void spawn_for_arcs(swarm::Timestamp ts, const Vertex& vertex, const ArcType* arcs,
                           Spawn spawn) {
    const ArcType *first = arcs + vertex.first_arc, *last = arcs + vertex.end_arc;
    if (pls_unlikely(vertex.end_arc - vertex.first_arc > swarm::max_children)) {
        auto through_spawners =
            [](swarm::Timestamp ts, const ArcType* first, const ArcType* last, Spawn spawn)
                __attribute__((noinline)) { swarm::enqueue_all(first, last, spawn, ts); };
        return through_spawners(ts, first, last, spawn);
    }
    for (; first != last; ++first)
        spawn(ts, *first);
}
