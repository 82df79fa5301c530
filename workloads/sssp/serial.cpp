// Dijkstra's algorithm with a binary heap. A node whose distance improves is pushed again, and
// its stale entries are skipped: on sparse graphs that is cheaper than tracking heap positions.

#include "../common/paths.h"

struct Entry {
    uint64_t distance;
    uint64_t node;
};

// The root is entries[1]. Sentinels at both ends stand in for bounds checks.
class Heap {
    Entry* entries;
    size_t size = 0;

  public:
    explicit Heap(Entry* storage) : entries(storage) { entries[0].distance = 0; }

    bool empty() const { return size == 0; }

    void push(Entry entry) {
        size_t hole = ++size;
        for (; entry.distance < entries[hole / 2].distance; hole /= 2)
            entries[hole] = entries[hole / 2];
        entries[hole] = entry;
    }

    Entry pop() {
        // The last entry stays where it is, as the sibling of a lone child.
        Entry top = entries[1], last = entries[size--];
        size_t hole = 1;
        for (size_t child = 2; child <= size; hole = child, child *= 2) {
            child += entries[child + 1].distance < entries[child].distance;
            if (entries[child].distance >= last.distance)
                break;
            entries[hole] = entries[child];
        }
        entries[hole] = last;
        return top;
    }
};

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
    PathProblem problem(argc, argv, Weights::wanted);
    const Graph& graph = problem.graph;
    std::vector<uint64_t> distances;
    // Each arc pushes at most once. Only the part that the heap grows into is ever touched.
    std::unique_ptr<Entry[]> storage(new Entry[graph.arcs.size() + 2]);
    for (uint32_t run = 0; run < problem.options.repeat; run++) {
        distances.assign(graph.nodes, unreached);
        swarm_roi_begin();
        search(problem.source, graph.first.data(), graph.arcs.data(), distances.data(),
               Heap(storage.get()));
        swarm_roi_end();
    }
    problem.report([&](Node node) { return distances[node]; });
}
