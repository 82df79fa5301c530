// Kruskal's algorithm. A task takes one edge, and its timestamp is the weight, so the machine's
// task queues do the sorting. No hint can name the roots that a task will reach.

#include "../common/spawn.h"
#include "problem.h"

static Components components;
// For each node that is no longer a root, the edge that ended that. A shared list would make all
// joins conflict.
static std::vector<std::optional<Edge>> joined_by;

static void consider(Timestamp weight, Node from, Node to) {
    if (std::optional<Node> root = components.join(from, to))
        joined_by[*root] = Edge{from, to, uint32_t(weight)};
}

int main(int argc, char** argv) {
    ForestProblem problem(argc, argv);
    const std::vector<Edge>& edges = problem.list.edges;
    time_kernel(
        problem.options.repeat,
        [&] {
            components.reset(problem.list.nodes);
            joined_by.assign(problem.list.nodes, std::nullopt);
        },
        [&] {
            auto spawn = [](const Edge& edge) {
                swarm::enqueue(consider, edge.weight, NOHINT, edge.from, edge.to);
            };
            swarm::enqueue_all(edges.data(), edges.data() + edges.size(), spawn, 0);
            swarm::run();
        });
    std::vector<Edge> forest;
    for (const std::optional<Edge>& edge : joined_by)
        if (edge)
            forest.push_back(*edge);
    problem.report(forest);
}
