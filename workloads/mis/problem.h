// The greedy maximal independent set: taking nodes in a fixed order, include each one that has no
// neighbour in the set. Edges count in both directions, and loops are ignored.
#pragma once

#include <cinttypes>

#include "../common/load.h"
#include "../common/region.h"

enum State : uint8_t { undecided, included, excluded };

struct SetProblem {
    Options options;
    Graph graph;
    std::vector<Node> order;

    SetProblem(int argc, char** argv)
        : options(argc, argv), graph(load_undirected(options)),
          // Keyed, so that the order is unrelated to a generator's choices.
          order(Random(options.seed).keyed(graph.nodes).permutation(graph.nodes)) {
        if (options.in_order)
            std::iota(order.begin(), order.end(), 0);
    }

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
            if (state(node) != (blocked ? excluded : included))
                fail("wrong choice for node " + std::to_string(id_of(graph.ids, node)),
                     wrong_answer_status);
            if (!blocked) {
                size++;
                sum += id_of(graph.ids, node);
            }
        }
        std::printf("nodes in the set: %" PRIu64 "\nsum of their ids: %" PRIu64 "\n", size, sum);
    }

  private:
    static Graph load_undirected(Options options) {
        options.direction = Direction::undirected;
        Graph graph = load_graph(options, Weights::all_one);
        graph.drop_loops_and_repeats();
        return graph;
    }
};
