// Reads a DIMACS coordinate file: `p aux sp co NODES`, then `v NODE LONGITUDE LATITUDE` for each.
#pragma once

#include "../common/formats.h"

// A node is named as in the graph's own file.
inline std::vector<Position> read_coordinates(const std::string& path, const EdgeList& list) {
    Text text(path);
    Scanner in(text);
    if (!in.find_data('c') || !in.accept("p") || !in.accept("aux") || !in.accept("sp") ||
        !in.accept("co"))
        in.expected("the line `p aux sp co NODES`");
    if (Node nodes = read_node_count(in); nodes != list.nodes)
        in.error("these are the coordinates of " + std::to_string(nodes) +
                 " nodes, but the graph has " + std::to_string(list.nodes));
    in.finish_line();

    auto angle = [&](const char* what, double degrees) {
        const Scanner before = in;
        double value = in.real(what, degrees * 1e6);
        if (value != int32_t(value))
            before.expected(what);
        return int32_t(value);
    };
    auto next_node = [&]() -> Node {
        if (list.ids.empty())
            return read_node(in, list);
        uint64_t id = in.number("a node", list.ids.front(), list.ids.back());
        auto found = std::lower_bound(list.ids.begin(), list.ids.end(), id);
        if (*found != id)
            in.error("the graph has no node " + std::to_string(id));
        return found - list.ids.begin();
    };
    std::vector<Position> positions(list.nodes);
    std::vector<char> seen(list.nodes);
    size_t found = 0;
    for (; in.find_data('c'); in.finish_line(), found++) {
        if (!in.accept("v"))
            in.expected("a line `v NODE LONGITUDE LATITUDE`");
        Node node = next_node();
        if (seen[node]++)
            in.error("this node already has coordinates");
        positions[node] = {angle("a longitude, in whole millionths of a degree", 180),
                           angle("a latitude, in whole millionths of a degree", 90)};
    }
    check_edge_count(in, list.nodes, found);
    return positions;
}
