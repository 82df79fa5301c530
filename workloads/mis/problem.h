// The greedy maximal independent set: taking nodes in a fixed order, include each one that has no
// neighbour in the set. Edges count in both directions, and loops are ignored.
#pragma once

#include <cinttypes>

#include "../common/greedy.h"

enum State : uint8_t { undecided, included, excluded };

constexpr const char* set_usage =
    R"(  --in-order      consider nodes in order of id (in a random order)
  --tasks fine|coarse|nested   exclude a node's neighbours in a task each, in its own task, or in
                  a task each inside its domain (fine)
)";

struct SetProblem : GreedyProblem {
    SetProblem(int argc, char** argv) : GreedyProblem(argc, argv, set_usage) {}

    // Checks the answer, which state(node) gives, and prints its summary. Only the greedy set has
    // in it exactly the nodes with no earlier neighbour in it.
    template <typename StateOf> void report(StateOf state) const {
        std::vector<uint32_t> rank(graph.nodes);
        for (uint32_t i = 0; i < graph.nodes; i++)
            rank[order[i]] = i;
        uint64_t size = 0, sum = 0;
        for (Node node = 0; node < graph.nodes; node++) {
            bool blocked = false;
            for (Arc arc : graph.arcs_of(node))
                blocked |= rank[arc.to] < rank[node] && state(arc.to) == included;
            require(state(node) == (blocked ? excluded : included),
                    [&] { return "choice for " + graph.name(node); });
            if (!blocked) {
                size++;
                sum += id_of(graph.ids, node);
            }
        }
        std::printf("nodes in the set: %" PRIu64 "\nsum of their ids: %" PRIu64 "\n", size, sum);
    }
};
