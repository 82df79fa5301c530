// Breadth-first search with a flat queue, which each node enters at most once.

#include "../common/paths.h"

constexpr uint32_t no_level = UINT32_MAX;

static void search(Node source, const uint32_t* __restrict first, const Node* __restrict targets,
                   uint32_t* __restrict levels, Node* __restrict queue) {
    Node* tail = queue;
    levels[source] = 0;
    *tail++ = source;
    for (uint32_t level = 1; queue != tail; level++) {
        for (const Node* level_end = tail; queue != level_end; queue++) {
            const Node* end = targets + first[size_t(*queue) + 1];
            for (const Node* to = targets + first[*queue]; to != end; to++) {
                size_t node = *to;
                if (levels[node] == no_level) {
                    levels[node] = level;
                    *tail++ = node;
                }
            }
        }
    }
}

int main(int argc, char** argv) {
    PathProblem problem = PathProblem::load(argc, argv, Weights::all_one);
    const Graph& graph = problem.graph;
    std::vector<Node> targets = graph.targets(), queue(graph.nodes);
    std::vector<uint32_t> levels;
    time_kernel(
        problem.options.repeat, [&] { levels.assign(graph.nodes, no_level); },
        [&] {
            search(problem.source, graph.first.data(), targets.data(), levels.data(), queue.data());
        });
    problem.report([&](Node node) { return levels[node] == no_level ? unreached : levels[node]; });
}
