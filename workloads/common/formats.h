// The graph file formats. With `weighted` false, a file's weights are skipped and all are 1.
#pragma once

#include "graph.h"
#include "scanner.h"

inline Node read_node(Scanner& in, const EdgeList& list) {
    return in.number("a node", 1, list.nodes) - 1;
}

// Every node takes memory, even one with no edges, so a short file may not claim billions.
inline Node read_node_count(Scanner& in) {
    constexpr uint64_t spare_nodes = 1 << 22;
    uint64_t nodes = in.number("a node count", 1, max_graph_size);
    if (uint64_t most = in.bytes_left() + spare_nodes; nodes > most)
        in.error("the header promises " + std::to_string(nodes) +
                 " nodes, but a file this short may have at most " + std::to_string(most) +
                 "; is it cut off?");
    return nodes;
}

inline size_t read_edge_count(Scanner& in, EdgeList& list) {
    constexpr size_t shortest_line = sizeof "1 2";
    size_t count = in.number("an edge count", 0, max_graph_size);
    list.edges.reserve(std::min(count, in.bytes_left() / shortest_line));
    return count;
}

inline void check_edge_count(const Scanner& in, size_t promised, size_t found) {
    if (found != promised)
        in.error("the header promises " + std::to_string(promised) + " entries, but the file has " +
                 std::to_string(found));
}

// The rest of a line `n NODE s` or `n NODE t`.
inline void read_terminal(Scanner& in, EdgeList& list) {
    Node node = read_node(in, list);
    bool is_source = in.accept("s");
    if (!is_source && !in.accept("t"))
        in.expected("`s` or `t`");
    std::optional<Node>& terminal = is_source ? list.source : list.sink;
    if (terminal)
        in.error("a network has one source and one sink");
    terminal = node;
    in.finish_line();
}

// `p sp NODES ARCS` with lines `a FROM TO WEIGHT`, or `p edge NODES EDGES` with `e FROM TO`.
// `p max` is like `p sp`, and also names a source and a sink.
inline EdgeList read_dimacs(Scanner in, bool weighted) {
    if (!in.find_data('c') || !in.accept("p"))
        in.expected("the line `p sp NODES ARCS`");
    bool flow = in.accept("max"), arcs = flow || in.accept("sp");
    if (!arcs && !in.accept("edge") && !in.accept("col"))
        in.expected("the problem `sp`, `max`, `edge` or `col`");

    EdgeList list;
    list.direction = arcs ? Direction::directed : Direction::undirected;
    list.nodes = read_node_count(in);
    size_t promised = read_edge_count(in, list);
    in.finish_line();
    while (in.find_data('c')) {
        if (flow && in.accept("n")) {
            read_terminal(in, list);
            continue;
        }
        if (in.peek() != (arcs ? 'a' : 'e') || in.peek_field().size() != 1)
            in.expected(arcs ? "a line `a FROM TO WEIGHT`" : "a line `e FROM TO`");
        in.field();
        list.edges.push_back(
            {read_node(in, list), read_node(in, list), arcs ? in.weight(weighted) : 1});
        in.finish_line();
    }
    check_edge_count(in, promised, list.edges.size());
    return list;
}

// A square coordinate matrix; the entry in row i and column j is an edge from i to j.
inline EdgeList read_matrix_market(Scanner in, bool weighted) {
    auto keyword = [&](std::initializer_list<std::string_view> choices, const char* what) {
        std::string word = lower_case(in.peek_field());
        if (std::find(choices.begin(), choices.end(), word) == choices.end())
            in.expected(what);
        in.field();
        return word;
    };
    in.find_data('\n');
    keyword({"%%matrixmarket", "%matrixmarket"}, "`%%MatrixMarket`");
    keyword({"matrix"}, "`matrix`");
    keyword({"coordinate"}, "`coordinate` (a dense matrix is not a graph)");
    std::string values = keyword({"pattern", "integer", "real", "complex"},
                                 "`pattern`, `integer`, `real` or `complex`");
    std::string symmetry = keyword({"general", "symmetric", "skew-symmetric", "hermitian"},
                                   "`general`, `symmetric`, `skew-symmetric` or `hermitian`");
    bool has_values = values != "pattern", complex = values == "complex";
    if (weighted && (complex || symmetry == "skew-symmetric"))
        in.error("complex or negative values cannot be weights; give --weights to replace them");
    in.finish_line();
    if (!in.find_data('%'))
        in.expected("the line `ROWS COLUMNS ENTRIES`");

    EdgeList list;
    list.direction = symmetry == "general" ? Direction::directed : Direction::undirected;
    list.nodes = read_node_count(in);
    if (read_node_count(in) != list.nodes)
        in.error("the matrix is not square, so it is not a graph");
    size_t promised = read_edge_count(in, list);
    in.finish_line();
    while (in.find_data('%')) {
        list.edges.push_back(
            {read_node(in, list), read_node(in, list), has_values ? in.weight(weighted) : 1});
        if (complex)
            in.weight(false);
        in.finish_line();
    }
    check_edge_count(in, promised, list.edges.size());
    return list;
}

// `NODES EDGES [FORMAT [NODE_WEIGHTS]]`, then a line of neighbours for each node, blank if it has
// none. FORMAT's digits say whether there are node sizes, node weights and edge weights.
inline EdgeList read_metis(Scanner in, bool weighted) {
    if (!in.find_data('%'))
        in.expected("the line `NODES EDGES`");
    EdgeList list;
    // Each edge is listed at both its ends.
    list.direction = Direction::directed;
    list.nodes = read_node_count(in);
    size_t promised = 2 * read_edge_count(in, list);
    uint64_t format = in.at_line_end() ? 0 : in.number("a format", 0, 111);
    if (format % 10 > 1 || format / 10 % 10 > 1)
        in.error("the format's digits must be 0 or 1");
    uint64_t node_weights = in.at_line_end() ? 1 : in.number("a weight count", 0, UINT32_MAX);
    uint64_t node_fields = format / 100 + format / 10 % 10 * node_weights;
    in.finish_line();

    for (Node node = 0; node < list.nodes && !in.at_end();) {
        if (in.peek() == '%') {
            in.take_line();
            continue;
        }
        for (uint64_t i = 0; i < node_fields; i++)
            in.weight(false);
        while (!in.at_line_end())
            list.edges.push_back(
                {node, read_node(in, list), format % 10 ? in.weight(weighted) : 1});
        in.finish_line();
        node++;
    }
    if (in.find_data('%'))
        in.error("more lines than nodes (in a METIS file, a blank line is a node)");
    check_edge_count(in, promised, list.edges.size());
    return list;
}

// SNAP's comments say "Directed graph" or "Undirected graph"; KONECT's start "% asym" or "% sym".
inline Direction direction_in_comment(const std::string& comment) {
    size_t word = comment.find("directed");
    if (word != std::string::npos)
        return word >= 2 && comment.compare(word - 2, 2, "un") == 0 ? Direction::undirected
                                                                    : Direction::directed;
    return comment.rfind("% sym", 0) == 0    ? Direction::undirected
           : comment.rfind("% asym", 0) == 0 ? Direction::directed
                                             : Direction::unknown;
}

// Fills in the nodes, and the ends of every edge, from `ends`: each edge's two ids in turn.
inline void number_nodes(const std::vector<uint64_t>& ends, EdgeList& list) {
    auto assign = [&](auto node_of) {
        for (size_t i = 0; i < list.edges.size(); i++) {
            list.edges[i].from = node_of(ends[2 * i]);
            list.edges[i].to = node_of(ends[2 * i + 1]);
        }
    };
    std::vector<uint64_t>& ids = list.ids;
    uint64_t highest = *std::max_element(ends.begin(), ends.end());
    if (highest / 4 < ends.size()) {
        // The ids are dense enough for a table, which is far quicker than sorting.
        std::vector<Node> table(highest + 1);
        for (uint64_t id : ends)
            table[id] = 1;
        for (uint64_t id = 0; id <= highest; id++) {
            if (table[id]) {
                table[id] = ids.size();
                ids.push_back(id);
            }
        }
        assign([&](uint64_t id) { return table[id]; });
    } else {
        ids = ends;
        std::sort(ids.begin(), ids.end());
        ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
        assign([&](uint64_t id) {
            return std::lower_bound(ids.begin(), ids.end(), id) - ids.begin();
        });
    }
    list.nodes = ids.size();
}

// Lines `FROM TO` or `FROM TO WEIGHT`, all alike, with any ids.
inline EdgeList read_edge_list(Scanner in, bool weighted) {
    EdgeList list;
    while (!in.at_end() && in.holds_no_data('#', '%')) {
        Direction stated = direction_in_comment(lower_case(in.take_line()));
        if (list.direction == Direction::unknown)
            list.direction = stated;
    }
    if (in.at_end() || !std::isdigit(uint8_t(in.peek())))
        in.expected("an edge `FROM TO [WEIGHT]` (a title or column names need a # before them)");

    bool has_weights = in.fields_left_in_line() > 2;
    std::vector<uint64_t> ends;
    while (in.find_data('#', '%')) {
        ends.push_back(in.number("a node", 0, INT64_MAX));
        ends.push_back(in.number("a node", 0, INT64_MAX));
        list.edges.push_back({0, 0, has_weights ? in.weight(weighted) : 1});
        if (!in.at_line_end())
            in.error("too many fields: every line of an edge list is `FROM TO`, or every line is "
                     "`FROM TO WEIGHT` (for another format, give --format)");
        in.finish_line();
    }
    number_nodes(ends, list);
    return list;
}
