// What the greedy algorithms share: a simple graph, and an order in which to take its nodes.
#pragma once

#include "load.h"
#include "region.h"

struct GreedyProblem {
    CommandLine line;
    GraphOptions options{line, {"fine", "coarse", "nested"}};
    Graph graph = load_simple_graph();
    std::vector<Node> order = order_of_nodes();

    GreedyProblem(int argc, char** argv, const char* usage)
        : line(argc, argv, graph_usage(usage)) {}

    // Whichever of the three `--tasks` asks for.
    template <typename Kernel> Kernel chosen(Kernel fine, Kernel coarse, Kernel nested) const {
        return options.tasks == "fine" ? fine : options.tasks == "coarse" ? coarse : nested;
    }

  private:
    // Every edge both ways, once, with no loops or weights.
    Graph load_simple_graph() const {
        EdgeList list = load_edges(options, Weights::all_one);
        list.direction = Direction::undirected;
        Graph simple(list);
        simple.drop_loops_and_repeats();
        return simple;
    }

    std::vector<Node> order_of_nodes() const {
        // Keyed, so that the order is unrelated to a generator's choices.
        std::vector<Node> nodes = Random(options.seed).keyed(graph.nodes).permutation(graph.nodes);
        if (options.in_order)
            std::iota(nodes.begin(), nodes.end(), 0);
        return nodes;
    }
};
