// Greedy colouring, largest degree first: each node in turn takes the lowest colour that none of
// its neighbours has. Edges count in both directions, and loops are ignored.
#pragma once

#include <cinttypes>
#include <map>

#include "../common/greedy.h"

// Colours count from 1.
using Color = uint32_t;
constexpr Color no_color = 0;

constexpr const char* color_usage =
    R"(  --in-order      take nodes of equal degree in order of id (in a random order)
  --tasks fine|coarse|nested   read a node's neighbours in a task each, in its own task, or in a
                  task each inside its domain (fine)
)";

struct ColorProblem : GreedyProblem {
    ColorProblem(int argc, char** argv) : GreedyProblem(argc, argv, color_usage) {
        std::map<uint32_t, std::vector<Node>, std::greater<>> by_degree;
        for (Node node : order)
            by_degree[graph.degree(node)].push_back(node);
        order.clear();
        for (const auto& [degree, nodes] : by_degree)
            order.insert(order.end(), nodes.begin(), nodes.end());
    }

    // Checks the answer, which color(node) gives, and prints its summary. In the greedy colouring
    // alone, a node's earlier neighbours have every colour below its own, and not its own.
    template <typename ColorOf> void report(ColorOf color) const {
        std::vector<char> is_earlier(graph.nodes), seen;
        uint64_t colors = 0, sum = 0;
        for (Node node : order) {
            Color own = color(node);
            auto describe = [&] { return "colour for " + graph.name(node); };
            require(own != no_color && own <= graph.degree(node) + 1, describe);
            seen.assign(own + 1, false);
            for (Arc arc : graph.arcs_of(node))
                if (is_earlier[arc.to] && color(arc.to) <= own)
                    seen[color(arc.to)] = true;
            require(std::find(seen.begin() + 1, seen.end(), false) == seen.end() - 1, describe);
            is_earlier[node] = true;
            colors = std::max<uint64_t>(colors, own);
            sum += own * id_of(graph.ids, node);
        }
        std::printf("colours: %" PRIu64 "\nsum of colour times id: %" PRIu64 "\n", colors, sum);
    }
};
