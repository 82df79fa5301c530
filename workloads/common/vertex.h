// The record that the task versions keep for each node.
#pragma once

#include "graph.h"
#include "spawn.h"

// All that a task needs of a node lies in one cache line, which is the task's hint.
struct alignas(16) Vertex {
    uint64_t value;
    uint32_t first_arc, end_arc;
};

// Makes a copy of `blank` for each node, and gives it the node's arcs.
template <typename VertexType>
void reset_vertices(std::vector<VertexType>& vertices, const Graph& graph, VertexType blank) {
    vertices.resize(graph.nodes);
    for (Node node = 0; node < graph.nodes; node++) {
        blank.first_arc = graph.first[node];
        blank.end_arc = graph.first[node + 1];
        vertices[node] = blank;
    }
}
