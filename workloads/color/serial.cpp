// Greedy colouring. Marking a colour with the node that last saw it spares clearing the marks.

#include "problem.h"

static void paint(const std::vector<Node>& order, const uint32_t* __restrict first,
                  const Node* __restrict targets, Color* __restrict colors,
                  Node* __restrict seen_by) {
    for (size_t node : order) {
        const Node* end = targets + first[node + 1];
        for (const Node* to = targets + first[node]; to != end; to++)
            seen_by[colors[*to]] = node;
        Color color = 1;
        while (seen_by[color] == node)
            color++;
        colors[node] = color;
    }
}

int main(int argc, char** argv) {
    ColorProblem problem(argc, argv);
    const Graph& graph = problem.graph;
    std::vector<Node> targets = graph.targets(), seen_by;
    std::vector<Color> colors;
    time_kernel(
        problem.options.repeat,
        [&] {
            colors.assign(graph.nodes, no_color);
            seen_by.assign(graph.degree(problem.order[0]) + 2, graph.nodes);
        },
        [&] {
            paint(problem.order, graph.first.data(), targets.data(), colors.data(), seen_by.data());
        });
    problem.report([&](Node node) { return colors[node]; });
}
