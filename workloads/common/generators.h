// Seeded undirected graphs, named as `grid:SIDE`, `uniform:NODES` or `kronecker:SCALE`.
#pragma once

#include <optional>

#include "graph.h"
#include "options.h"
#include "random.h"

// Like a road network: planar, low in degree, and wide. A third of the north-south streets are
// missing, but never those of the first column, so it is connected.
inline EdgeList grid_graph(uint32_t side, Random random) {
    EdgeList list{side * side, {}, Direction::undirected, {}};
    for (Node node = 0; node < list.nodes; node++) {
        uint32_t column = node % side;
        if (column + 1 < side)
            list.edges.push_back({node, node + 1, 1});
        if (node + side < list.nodes && (column == 0 || random.below(3) != 0))
            list.edges.push_back({node, node + side, 1});
    }
    return list;
}

// Both ends of every edge are drawn uniformly.
inline EdgeList uniform_graph(Node nodes, size_t edges, Random random) {
    EdgeList list{nodes, std::vector<Edge>(edges), Direction::undirected, {}};
    for (Edge& edge : list.edges)
        edge = {random.below(nodes), random.below(nodes), 1};
    return list;
}

// R-MAT with Graph500's probabilities: a few hubs, and many nodes with no edge at all.
inline EdgeList kronecker_graph(unsigned scale, size_t edges, Random random) {
    constexpr uint32_t top_left = 57, top_right = 19, bottom_left = 19, choices_per_draw = 8;
    EdgeList list{Node(1) << scale, std::vector<Edge>(edges), Direction::undirected, {}};
    // Shuffling scatters the hubs. The largest stays first, to be the default source.
    std::vector<Node> shuffled = random.permutation(list.nodes);
    std::iter_swap(shuffled.begin(), std::find(shuffled.begin(), shuffled.end(), 0));
    for (Edge& edge : list.edges) {
        Node row = 0, column = 0;
        uint64_t draw = 0;
        for (unsigned level = 0; level < scale; level++, draw /= 100) {
            if (level % choices_per_draw == 0)
                draw = random.next();
            uint32_t percent = draw % 100;
            bool bottom = percent >= top_left + top_right;
            row = 2 * row + bottom;
            column = 2 * column + (percent >= top_left + (bottom ? top_right + bottom_left : 0));
        }
        edge = {shuffled[row], shuffled[column], 1};
    }
    return list;
}

// The graph that `name` describes, or nothing if it must be a file's name.
inline std::optional<EdgeList> generate_graph(std::string_view name, Random random) {
    size_t colon = name.find(':');
    if (colon == name.npos)
        return std::nullopt;
    std::string_view kind = name.substr(0, colon), sizes = name.substr(colon + 1);
    if (kind == "grid")
        return grid_graph(parse_number("the grid's side", sizes, 1, 1 << 15), random);

    colon = sizes.find(':');
    std::string_view size = sizes.substr(0, colon);
    auto edges = [&](uint64_t nodes, std::string_view by_default) {
        std::string_view each = colon == sizes.npos ? by_default : sizes.substr(colon + 1);
        return nodes * parse_number("the number of edges a node", each, 0, max_graph_size / nodes);
    };
    if (kind == "uniform") {
        Node nodes = parse_number("the number of nodes", size, 1, max_graph_size);
        return uniform_graph(nodes, edges(nodes, "4"), random);
    }
    if (kind == "kronecker") {
        unsigned scale = parse_number("the scale", size, 0, 30);
        return kronecker_graph(scale, edges(uint64_t(1) << scale, "16"), random);
    }
    return std::nullopt;
}
