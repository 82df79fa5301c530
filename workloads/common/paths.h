// The single-source shortest-path problem, which bfs and sssp both solve.
#pragma once

#include <cinttypes>

#include "load.h"
#include "region.h"

constexpr const char* path_usage =
    "  --tasks fine|coarse   a task sets its own node's distance, or its neighbours' (fine)\n";

struct PathProblem {
    GraphOptions options;
    Graph graph;
    Node source;

    static PathProblem load(int argc, char** argv, Weights weights) {
        CommandLine line(argc, argv, graph_usage(path_usage));
        GraphOptions options(line, {"fine", "coarse"});
        EdgeList list = load_arcs(options, weights);
        return {options, Graph(list), *list.source};
    }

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
    // Distances are right if no arc offers a shorter path, and each is the length of a real path.
    // Walking only the arcs that shortest paths use tests both, with no search to get wrong.
    template <typename Distance> void check(Distance distance) const {
        auto require = [&](bool condition, Node node) {
            ::require(condition, [&] { return "distance to " + graph.name(node); });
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
