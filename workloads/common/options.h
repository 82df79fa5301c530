// The command line that all the graph workloads share.
#pragma once

#include "command_line.h"
#include "reader.h"

// `own` lists the workload's own options.
inline std::string graph_usage(const char* own) {
    return R"(GRAPH [OPTION]...

GRAPH is a DIMACS, edge-list, METIS or Matrix Market file, - for standard input, or one of
  grid:SIDE                road-like, with SIDE x SIDE nodes
  roads:SIDE               the same on a map, with coordinates and lengths
  uniform:NODES[:EDGES]    random, with EDGES edges a node (4)
  kronecker:SCALE[:EDGES]  power-law, with 2^SCALE nodes and EDGES edges a node (16)
  rmf:SIDE[:FRAMES]        a flow network of FRAMES (4) grids, each SIDE x SIDE

)" + std::string(own) +
           R"(  --source ID     where paths and flows start (the file's source, or the lowest id)
  --weights N     draw any weights from 1 to N (the input's own; 1000 if it is generated without)
  --directed, --undirected          overrule what the input says
  --format dimacs|edges|metis|mtx   overrule what the file looks like
)" + common_usage;
}

struct GraphChoices {
    std::optional<uint64_t> source;
    std::optional<uint32_t> max_weight;
    bool in_order;
    Direction direction = Direction::unknown;
    FormatReader format = nullptr;

    explicit GraphChoices(CommandLine& line)
        : source(line.number("--source", 0, INT64_MAX)),
          max_weight(line.number("--weights", 1, UINT32_MAX)),
          in_order(!line.flag({"--in-order"}).empty()) {
        if (std::string_view flag = line.flag({"--directed", "--undirected"}); !flag.empty())
            direction = flag == "--directed" ? Direction::directed : Direction::undirected;
        if (std::optional<std::string_view> name = line.text("--format"))
            format = format_named(*name);
    }
};

struct GraphOptions : GraphChoices, Options {
    GraphOptions(CommandLine& line, Choices task_forms)
        : GraphChoices(line), Options(line, task_forms) {}
};
