// Osipov, Sanders and Singler's Filter-Kruskal: it takes the lighter half of the edges first, and
// so can drop most of the heavier half without sorting it.

#include "problem.h"

static void grow(Edge* first, Edge* last, Components& components, std::vector<Edge>& forest) {
    constexpr ptrdiff_t worth_splitting = 1024;
    auto lighter = [](const Edge& a, const Edge& b) { return a.weight < b.weight; };
    while (last - first > worth_splitting) {
        Edge* middle = first + (last - first) / 2;
        std::nth_element(first, middle, last, lighter);
        grow(first, middle, components, forest);
        first = middle;
        last = std::remove_if(middle, last, [&](const Edge& edge) {
            return components.find(edge.from) == components.find(edge.to);
        });
    }
    std::sort(first, last, lighter);
    for (; first != last; first++)
        if (components.join(first->from, first->to))
            forest.push_back(*first);
}

int main(int argc, char** argv) {
    ForestProblem problem(argc, argv);
    Components components;
    std::vector<Edge> edges, forest;
    forest.reserve(problem.list.nodes);
    time_kernel(
        problem.options.repeat,
        [&] {
            components.reset(problem.list.nodes);
            edges = problem.list.edges;
            forest.clear();
        },
        [&] { grow(edges.data(), edges.data() + edges.size(), components, forest); });
    problem.report(forest);
}
