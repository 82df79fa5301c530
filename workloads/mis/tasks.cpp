// The greedy maximal independent set. The node of rank r is considered at timestamp 2r, and
// excludes its neighbours at 2r + 1, so every task touches one vertex.

#include "../common/vertex.h"
#include "problem.h"

using swarm::Hint;
using swarm::Timestamp;

static std::vector<Vertex> vertices;
static std::vector<Node> targets;
static const Node* order;

static void exclude(Timestamp, Vertex* vertex) {
    // A store that changes nothing would still abort the line's later readers.
    if (vertex->value == undecided)
        vertex->value = excluded;
}

static void consider(Timestamp ts, Vertex* vertex) {
    if (vertex->value != undecided)
        return;
    vertex->value = included;
    spawn_for_arcs(ts + 1, *vertex, targets.data(), [all = vertices.data()](Timestamp ts, Node to) {
        swarm::enqueue(exclude, ts, Hint::cacheLine(all + to), all + to);
    });
}

static void spawn_every_node(Node nodes) {
    swarm::enqueue_all(
        swarm::u64it(0), swarm::u64it(nodes),
        [](Timestamp ts, uint64_t rank) {
            Vertex* vertex = &vertices[order[rank]];
            swarm::enqueue(consider, ts, Hint::cacheLine(vertex), vertex);
        },
        [](uint64_t rank) { return 2 * rank; },
        [](uint64_t rank) { return Hint::cacheLine(order + rank); });
}

int main(int argc, char** argv) {
    SetProblem problem(argc, argv);
    targets = problem.graph.targets();
    order = problem.order.data();
    for (uint32_t run = 0; run < problem.options.repeat; run++) {
        reset_vertices(vertices, problem.graph, undecided);
        swarm_roi_begin();
        spawn_every_node(problem.graph.nodes);
        swarm::run();
        swarm_roi_end();
    }
    problem.report([](Node node) { return vertices[node].value; });
}
