// Graphs, as files list them and as kernels use them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "fail.h"

// Nodes are numbered from 0, in the order of their ids.
using Node = uint32_t;

// So that both directions of every edge can be counted in 32 bits.
constexpr uint64_t max_graph_size = INT32_MAX;

// The distance to a node that no path leads to.
constexpr uint64_t unreached = UINT64_MAX;

struct Edge {
    Node from, to;
    uint32_t weight;
};

enum class Direction { unknown, directed, undirected };

// In millionths of a degree.
struct Position {
    int32_t longitude, latitude;
};

struct EdgeList {
    Node nodes = 0;
    std::vector<Edge> edges;
    Direction direction = Direction::unknown;
    // The id that the input gives each node; empty if they are 1, 2, 3...
    std::vector<uint64_t> ids = {};
    // Only maps have positions, and only flow networks a source and a sink.
    std::vector<Position> positions = {};
    std::optional<Node> source = {}, sink = {};
};

inline uint64_t id_of(const std::vector<uint64_t>& ids, Node node) {
    return ids.empty() ? node + 1 : ids[node];
}

// The node that the input calls `id`, or `otherwise` if no id is given.
inline Node node_with_id(const EdgeList& list, std::optional<uint64_t> id, Node otherwise) {
    if (!id)
        return otherwise;
    for (Node node = 0; node < list.nodes; node++)
        if (id_of(list.ids, node) == *id)
            return node;
    fail("the graph has no node " + std::to_string(*id) + "; its ids run from " +
         std::to_string(id_of(list.ids, 0)) + " to " +
         std::to_string(id_of(list.ids, list.nodes - 1)));
}

struct Arc {
    Node to;
    uint32_t weight;
};

// Compressed sparse rows: a node's arcs are arcs[first[node]] up to arcs[first[node + 1]].
struct Graph {
    Node nodes;
    std::vector<uint32_t> first;
    std::vector<Arc> arcs;
    std::vector<uint64_t> ids;

    explicit Graph(const EdgeList& list)
        : nodes(list.nodes), first(size_t(nodes) + 2), ids(list.ids) {
        if (list.edges.size() > max_graph_size)
            fail("the graph has more than " + std::to_string(max_graph_size) + " edges");
        bool both_ways = list.direction == Direction::undirected;
        // Counting two places on lets first[node + 1] serve as the node's cursor, and end up right.
        for (const Edge& edge : list.edges) {
            first[edge.from + 2]++;
            first[edge.to + 2] += both_ways && edge.from != edge.to;
        }
        for (size_t i = 1; i < first.size(); i++)
            first[i] += first[i - 1];
        arcs.resize(first.back());
        for (const Edge& edge : list.edges) {
            arcs[first[edge.from + 1]++] = {edge.to, edge.weight};
            if (both_ways && edge.from != edge.to)
                arcs[first[edge.to + 1]++] = {edge.from, edge.weight};
        }
        first.pop_back();
    }

    struct Arcs {
        const Arc *from, *to;
        const Arc* begin() const { return from; }
        const Arc* end() const { return to; }
    };
    Arcs arcs_of(Node node) const {
        return {arcs.data() + first[node], arcs.data() + first[node + 1]};
    }

    uint32_t degree(Node node) const { return first[node + 1] - first[node]; }

    std::string name(Node node) const { return "node " + std::to_string(id_of(ids, node)); }

    // The arcs without their weights, in half the space.
    std::vector<Node> targets() const {
        std::vector<Node> result(arcs.size());
        std::transform(arcs.begin(), arcs.end(), result.begin(), [](Arc arc) { return arc.to; });
        return result;
    }

    void drop_loops_and_repeats() {
        std::vector<Node> last_seen_from(nodes, nodes);
        uint32_t kept = 0, next = 0;
        for (Node node = 0; node < nodes; node++) {
            for (last_seen_from[node] = node; next < first[node + 1]; next++) {
                if (last_seen_from[arcs[next].to] != node)
                    arcs[kept++] = arcs[next];
                last_seen_from[arcs[next].to] = node;
            }
            first[node + 1] = kept;
        }
        arcs.resize(kept);
    }
};
