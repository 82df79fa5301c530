// Reads a graph file, telling its format by its content, since standard input has no name.
#pragma once

#include "formats.h"

using FormatReader = EdgeList (*)(Scanner, bool weighted);

inline FormatReader format_named(std::string_view name) {
    if (name == "dimacs")
        return read_dimacs;
    if (name == "edges")
        return read_edge_list;
    if (name == "metis")
        return read_metis;
    if (name == "mtx")
        return read_matrix_market;
    fail("--format is one of dimacs, edges, metis and mtx, not `" + std::string(name) + "`");
}

// Both are lines of numbers. An edge list's are all as long as the first; a METIS file's seldom
// are, and there is one for each node that its first line promises.
inline FormatReader metis_or_edge_list(Scanner in) {
    const Scanner first_line = in;
    size_t width = in.fields_left_in_line();
    uint64_t nodes = in.number("a node or node count", 0, INT64_MAX);
    uint64_t edges = in.number("a node or edge count", 0, INT64_MAX);
    in.take_line();

    uint64_t lines = 0, fields = 0;
    bool ragged = false;
    for (; !in.at_end(); in.take_line()) {
        if (in.peek() == '%')
            continue;
        size_t count = in.fields_left_in_line();
        if (in.peek() == '#' || (++lines > nodes && count > 0))
            return read_edge_list;
        ragged |= count != width && count > 0;
        fields += count;
    }
    // With no edge weights or node weights, which a third field announces, the count is exact.
    bool adds_up = width == 2 ? fields == 2 * edges : fields >= 2 * edges && lines >= nodes;
    if (adds_up && !ragged && lines >= nodes && lines > 0)
        first_line.error("this could be METIS or an edge list; give --format metis or edges");
    return adds_up && ragged ? read_metis : read_edge_list;
}

inline FormatReader detect_format(const Text& text) {
    Scanner in(text);
    if (!in.find_data('\n'))
        fail(text.name + " is empty");
    if (in.peek() == '%' && lower_case(in.peek_field()).find("matrixmarket") != std::string::npos)
        return read_matrix_market;
    if (in.peek_field() == "c" || in.peek_field() == "p")
        return read_dimacs;
    std::string extension = text.name.substr(std::min(text.name.rfind('.'), text.name.size()));
    if (in.peek() != '#' && (extension == ".graph" || extension == ".metis"))
        return read_metis;
    if (!in.find_data('%') || !std::isdigit(uint8_t(in.peek())))
        return read_edge_list;
    return metis_or_edge_list(in);
}

// `format` may be null.
inline EdgeList read_graph(const std::string& path, FormatReader format, bool weighted) {
    Text text(path);
    return (format ? format : detect_format(text))(Scanner(text), weighted);
}
