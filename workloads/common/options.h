// The command line that all the graph workloads share.
#pragma once

#include <charconv>
#include <optional>

#include "reader.h"

constexpr const char* usage = R"(GRAPH [OPTION]...

GRAPH is a DIMACS, edge-list, METIS or Matrix Market file, - for standard input, or one of
  grid:SIDE                road-like, with SIDE x SIDE nodes
  uniform:NODES[:EDGES]    random, with EDGES edges a node (4)
  kronecker:SCALE[:EDGES]  power-law, with 2^SCALE nodes and EDGES edges a node (16)

  --source ID     bfs, sssp: start here (the lowest id)
  --weights N     sssp: draw every weight from 1 to N (the file's own; 1000 for generators)
  --in-order      mis: consider nodes in order of id (in a random order)
  --seed N        for generators, weights and order (1)
  --directed, --undirected          overrule what the input says
  --format dimacs|edges|metis|mtx   overrule what the file looks like
  --repeat N      run the kernel N times (1)
)";

inline uint64_t parse_number(std::string_view what, std::string_view text, uint64_t lowest,
                             uint64_t highest) {
    uint64_t value = 0;
    auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc() || stop != text.data() + text.size() || value < lowest ||
        value > highest)
        fail(std::string(what) + " must be a whole number from " + std::to_string(lowest) + " to " +
             std::to_string(highest) + ", not `" + std::string(text) + "`");
    return value;
}

struct Options {
    std::string graph;
    std::optional<uint64_t> source;
    std::optional<uint32_t> max_weight;
    bool in_order = false;
    uint64_t seed = 1;
    Direction direction = Direction::unknown;
    FormatReader format = nullptr;
    uint32_t repeat = 1;

    Options(int argc, char** argv) {
        for (int i = 1; i < argc; i++) {
            std::string_view argument = argv[i];
            size_t equals = argument.find('=');
            std::string_view option = argument.substr(0, equals);
            auto value = [&]() -> std::string_view {
                return equals != argument.npos ? argument.substr(equals + 1)
                       : ++i < argc            ? argv[i]
                                               : "";
            };
            if (option == "--source")
                source = parse_number(option, value(), 0, INT64_MAX);
            else if (option == "--weights")
                max_weight = parse_number(option, value(), 1, UINT32_MAX);
            else if (option == "--seed")
                seed = parse_number(option, value(), 0, UINT64_MAX);
            else if (option == "--repeat")
                repeat = parse_number(option, value(), 1, UINT32_MAX);
            else if (option == "--format")
                format = format_named(value());
            else if (argument == "--in-order")
                in_order = true;
            else if (argument == "--directed")
                direction = Direction::directed;
            else if (argument == "--undirected")
                direction = Direction::undirected;
            else if (argument == "--help" || argument == "-h")
                exit_with_usage(argv[0], stdout, EXIT_SUCCESS);
            else if (graph.empty() && (argument == "-" || argv[i][0] != '-'))
                graph = argument;
            else
                fail("unexpected argument `" + std::string(argument) + "`; see --help");
        }
        if (graph.empty())
            exit_with_usage(argv[0], stderr, bad_input_status);
    }

  private:
    [[noreturn]] static void exit_with_usage(const char* program, FILE* stream, int status) {
        std::fprintf(stream, "Usage: %s %s", program, usage);
        std::exit(status);
    }
};
