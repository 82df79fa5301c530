// The single-source shortest-path problem, which bfs and sssp both solve.
#pragma once

#include <cinttypes>

#include "load.h"
#include "region.h"

constexpr uint64_t unreached = UINT64_MAX;

struct PathProblem {
    Options options;
    Graph graph;
    Node source;

    PathProblem(int argc, char** argv, Weights weights)
        : options(argc, argv), graph(load_graph(options, weights)), source(find_source()) {}

    // Checks the answer, which distance(node) gives, and prints its summary.
    template <typename Distance> void report(Distance distance) const {
        check(distance);
        uint64_t reached = 0, largest = 0, sum = 0;
        for (Node node = 0; node < graph.nodes; node++) {
            if (distance(node) != unreached) {
                reached++;
                largest = std::max<uint64_t>(largest, distance(node));
                sum += distance(node);
            }
        }
        std::printf("nodes reached: %" PRIu64 "\nlargest distance: %" PRIu64
                    "\nsum of distances: %" PRIu64 "\n",
                    reached, largest, sum);
    }

  private:
    Node find_source() const {
        if (!options.source)
            return 0;
        for (Node node = 0; node < graph.nodes; node++)
            if (id_of(graph.ids, node) == *options.source)
                return node;
        fail("the graph has no node " + std::to_string(*options.source) + "; its ids run from " +
             std::to_string(id_of(graph.ids, 0)) + " to " +
             std::to_string(id_of(graph.ids, graph.nodes - 1)));
    }

    // Distances are right if no arc offers a shorter path, and each is the length of a real path.
    // Walking only the arcs that shortest paths use tests both, with no search to get wrong.
    template <typename Distance> void check(Distance distance) const {
        auto require = [&](bool condition, Node node) {
            if (!condition)
                fail("wrong distance to node " + std::to_string(id_of(graph.ids, node)),
                     wrong_answer_status);
        };
        require(distance(source) == 0, source);
        std::vector<char> proven(graph.nodes);
        std::vector<Node> stack{source};
        proven[source] = true;
        while (!stack.empty()) {
            Node node = stack.back();
            stack.pop_back();
            for (Arc arc : graph.arcs_of(node)) {
                uint64_t offered = distance(node) + arc.weight;
                require(distance(arc.to) <= offered, arc.to);
                if (distance(arc.to) == offered && !proven[arc.to]) {
                    proven[arc.to] = true;
                    stack.push_back(arc.to);
                }
            }
        }
        for (Node node = 0; node < graph.nodes; node++)
            require(proven[node] || distance(node) == unreached, node);
    }
};
