// Dijkstra's algorithm with a four-way heap. A node whose distance improves is pushed again, and
// its stale entries are skipped: on sparse graphs that is cheaper than tracking heap positions.

#include "../common/paths.h"

struct Entry {
    uint64_t distance;
    uint64_t node;
};

// Unused entries are infinitely far, which stands in for bounds checks.
class Heap {
    static constexpr size_t ways = 4;
    Entry* entries;
    size_t size = 0;

    static size_t parent(size_t child) { return (child - 1) / ways; }

  public:
    static std::vector<Entry> storage_for(size_t pushes) {
        return std::vector<Entry>(pushes + ways, {unreached, 0});
    }

    explicit Heap(Entry* storage) : entries(storage) {}

    bool empty() const { return size == 0; }

    void push(Entry entry) {
        size_t hole = size++;
        for (; hole > 0 && entry.distance < entries[parent(hole)].distance; hole = parent(hole))
            entries[hole] = entries[parent(hole)];
        entries[hole] = entry;
    }

    Entry pop() {
        Entry *hole = entries, *end = entries + --size;
        Entry top = *hole, last = *end;
        for (Entry* first; (first = entries + (hole - entries) * ways + 1) < end;) {
            Entry* child = first;
            uint64_t least = first->distance;
            for (size_t i = 1; i < ways; i++) {
                if (first[i].distance < least) {
                    child = first + i;
                    least = child->distance;
                }
            }
            if (least >= last.distance)
                break;
            *hole = {least, child->node};
            hole = child;
        }
        *hole = last;
        end->distance = unreached;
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
    // The source is pushed once, and then each arc pushes at most once.
    std::vector<Entry> storage = Heap::storage_for(1 + graph.arcs.size());
    for (uint32_t run = 0; run < problem.options.repeat; run++) {
        distances.assign(graph.nodes, unreached);
        swarm_roi_begin();
        search(problem.source, graph.first.data(), graph.arcs.data(), distances.data(),
               Heap(storage.data()));
        swarm_roi_end();
    }
    problem.report([&](Node node) { return distances[node]; });
}
