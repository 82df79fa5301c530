// Dijkstra's algorithm with a four-way heap. A node whose distance improves is pushed again, and
// its stale entries are skipped: on sparse graphs that is cheaper than tracking heap positions.

#include "../common/heap.h"
#include "../common/paths.h"

static void search(Node source, const uint32_t* __restrict first, const Arc* __restrict arcs,
                   uint64_t* __restrict distances, Heap heap) {
    distances[source] = 0;
    heap.push({0, source});
    while (!heap.empty()) {
        auto [distance, node] = heap.pop();
        if (distance != distances[node])
            continue;
        for (const Arc *arc = arcs + first[node], *end = arcs + first[node + 1]; arc != end;
             arc++) {
            uint64_t offered = distance + arc->weight;
            if (offered < distances[arc->to]) {
                distances[arc->to] = offered;
                heap.push({offered, arc->to});
            }
        }
    }
}

int main(int argc, char** argv) {
    PathProblem problem = PathProblem::load(argc, argv, Weights::wanted);
    const Graph& graph = problem.graph;
    std::vector<uint64_t> distances;
    // The source is pushed once, and then each arc pushes at most once.
    std::vector<Entry> storage = Heap::storage_for(1 + graph.arcs.size());
    time_kernel(
        problem.options.repeat, [&] { distances.assign(graph.nodes, unreached); },
        [&] {
            search(problem.source, graph.first.data(), graph.arcs.data(), distances.data(),
                   Heap(storage.data()));
        });
    problem.report([&](Node node) { return distances[node]; });
}
