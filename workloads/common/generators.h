// Seeded graphs, named as `grid:SIDE` and the like.
#pragma once

#include <cmath>

#include "command_line.h"
#include "graph.h"
#include "random.h"

// Like a road network: planar, low in degree, and wide. A third of the north-south streets are
// missing, but never those of the first column, so it is connected.
inline EdgeList grid_graph(uint32_t side, Random random) {
    EdgeList list{side * side, {}, Direction::undirected};
    for (Node node = 0; node < list.nodes; node++) {
        uint32_t column = node % side;
        if (column + 1 < side)
            list.edges.push_back({node, node + 1, 1});
        if (node + side < list.nodes && (column == 0 || random.below(3) != 0))
            list.edges.push_back({node, node + side, 1});
    }
    return list;
}

// The grid on a map: junctions lie about 100 metres apart, near the equator, and each road is up to
// a quarter longer than the straight line. Lengths are in millionths of a degree.
inline EdgeList road_map(uint32_t side, Random random) {
    constexpr int32_t spacing = 900, jitter = 800;
    EdgeList list = grid_graph(side, random.keyed(side));
    for (Node node = 0; node < list.nodes; node++)
        list.positions.push_back({int32_t(node % side * spacing + random.below(jitter)),
                                  int32_t(node / side * spacing + random.below(jitter))});
    for (Edge& edge : list.edges) {
        Position from = list.positions[edge.from], to = list.positions[edge.to];
        int64_t east = to.longitude - from.longitude, north = to.latitude - from.latitude;
        uint32_t straight = 1 + uint32_t(std::sqrt(double(east * east + north * north)));
        edge.weight = straight + random.below(straight / 4);
    }
    return list;
}

// Goldfarb and Grigoriadis's flow network: square grids with ample capacity inside each, and a
// random matching of narrow arcs from each to the next.
inline EdgeList rmf_network(uint32_t side, uint32_t frames, Random random) {
    constexpr uint32_t max_capacity = 1000;
    uint32_t area = side * side, ample = max_capacity * area;
    EdgeList list{area * frames, {}, Direction::directed};
    auto join = [&](Node a, Node b) {
        list.edges.insert(list.edges.end(), {{a, b, ample}, {b, a, ample}});
    };
    for (Node frame = 0; frame < list.nodes; frame += area) {
        std::vector<Node> matching = random.permutation(area);
        for (Node cell = 0, node = frame; cell < area; cell++, node++) {
            if (cell % side + 1 < side)
                join(node, node + 1);
            if (cell + side < area)
                join(node, node + side);
            if (Node next = frame + area; next < list.nodes)
                list.edges.push_back({node, next + matching[cell], 1 + random.below(max_capacity)});
        }
    }
    list.source = 0;
    list.sink = list.nodes - 1;
    return list;
}

// Both ends of every edge are drawn uniformly.
inline EdgeList uniform_graph(Node nodes, size_t edges, Random random) {
    EdgeList list{nodes, std::vector<Edge>(edges), Direction::undirected};
    for (Edge& edge : list.edges)
        edge = {random.below(nodes), random.below(nodes), 1};
    return list;
}

// R-MAT with Graph500's probabilities: a few hubs, and many nodes with no edge at all.
inline EdgeList kronecker_graph(unsigned scale, size_t edges, Random random) {
    constexpr uint32_t top_left = 57, top_right = 19, bottom_left = 19, choices_per_draw = 8;
    EdgeList list{Node(1) << scale, std::vector<Edge>(edges), Direction::undirected};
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

// The graph that `recipe` describes, if it is one of the kinds that come with weights.
inline std::optional<EdgeList> generate_weighted_graph(Recipe recipe, Random random) {
    if (recipe.kind == "roads")
        return road_map(parse_number("the map's side", recipe.sizes, 1, 1 << 15), random);
    if (recipe.kind != "rmf")
        return std::nullopt;
    constexpr uint64_t arcs_per_node = 5;
    uint64_t side = parse_number("the frames' side", recipe.size(), 1, 2000);
    uint64_t most_frames = max_graph_size / arcs_per_node / (side * side);
    uint64_t frames = parse_number("the number of frames", recipe.detail_or("4"), 1, most_frames);
    return rmf_network(side, frames, random);
}

// The same for the kinds whose weights are all 1.
inline std::optional<EdgeList> generate_plain_graph(Recipe recipe, Random random) {
    auto edges = [&](uint64_t nodes, std::string_view by_default) {
        return nodes * parse_number("the number of edges a node", recipe.detail_or(by_default), 0,
                                    max_graph_size / nodes);
    };
    if (recipe.kind == "grid")
        return grid_graph(parse_number("the grid's side", recipe.sizes, 1, 1 << 15), random);
    if (recipe.kind == "uniform") {
        Node nodes = parse_number("the number of nodes", recipe.size(), 1, max_graph_size);
        return uniform_graph(nodes, edges(nodes, "4"), random);
    }
    if (recipe.kind == "kronecker") {
        unsigned scale = parse_number("the scale", recipe.size(), 0, 30);
        return kronecker_graph(scale, edges(uint64_t(1) << scale, "16"), random);
    }
    return std::nullopt;
}
