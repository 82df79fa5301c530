// A* with a four-way heap and lazy deletion. Each node's estimate is worked out once.

#include "../common/heap.h"
#include "problem.h"

struct Label {
    uint64_t distance = unreached, estimate = 0;
    Node previous = 0;
};

static void search(const RouteProblem& problem, Label* __restrict labels, Heap heap) {
    labels[problem.source].distance = 0;
    heap.push({0, problem.source});
    while (!heap.empty()) {
        auto [total, node] = heap.pop();
        uint64_t distance = labels[node].distance;
        if (node == problem.target)
            return;
        if (total != distance + labels[node].estimate)
            continue;
        for (Arc arc : problem.graph.arcs_of(node)) {
            Label& next = labels[arc.to];
            if (distance + arc.weight >= next.distance)
                continue;
            if (next.distance == unreached)
                next.estimate = problem.estimate(arc.to);
            next.distance = distance + arc.weight;
            next.previous = node;
            heap.push({next.distance + next.estimate, arc.to});
        }
    }
}

int main(int argc, char** argv) {
    RouteProblem problem = RouteProblem::load(argc, argv);
    std::vector<Label> labels;
    std::vector<Entry> storage;
    time_kernel(
        problem.options.repeat,
        [&] {
            labels.assign(problem.graph.nodes, {});
            storage = Heap::storage_for(1 + problem.graph.arcs.size());
        },
        [&] { search(problem, labels.data(), Heap(storage.data())); });
    problem.report(labels[problem.target].distance,
                   [&](Node node) { return labels[node].previous; });
}
