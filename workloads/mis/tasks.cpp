// The greedy maximal independent set. The node of rank r is considered at timestamp 2r.

#include "../common/vertex.h"
#include "problem.h"

static std::vector<Vertex> vertices;
static std::vector<Node> targets;
static const Node* order;

static void exclude(Timestamp, Vertex* vertex) {
    // A store that changes nothing would still abort the line's later readers.
    if (vertex->value == undecided)
        vertex->value = excluded;
}

enum class Form { fine, coarse, nested };

template <Form form> static void consider(Timestamp ts, Vertex* vertex) {
    if (vertex->value != undecided)
        return;
    vertex->value = included;
    Vertex* all = vertices.data();
    if (form == Form::coarse) {
        for (uint32_t arc = vertex->first_arc; arc != vertex->end_arc; arc++)
            exclude(ts, all + targets[arc]);
        return;
    }
    if (form == Form::nested)
        swarm::deepen();
    spawn_for_arcs(ts + 1, *vertex, targets.data(), [all](Timestamp ts, Node to) {
        swarm::enqueue(exclude, ts, Hint::cacheLine(all + to), all + to);
    });
}

template <Form form> static void choose() {
    spawn_in_order<2>(vertices.size(), [](Timestamp ts, uint64_t rank) {
        Vertex* vertex = &vertices[order[rank]];
        swarm::enqueue(consider<form>, ts, Hint::cacheLine(vertex), vertex);
    });
    swarm::run();
}

int main(int argc, char** argv) {
    SetProblem problem(argc, argv);
    targets = problem.graph.targets();
    order = problem.order.data();
    time_kernel(
        problem.options.repeat, [&] { reset_vertices(vertices, problem.graph, {undecided, 0, 0}); },
        problem.chosen(choose<Form::fine>, choose<Form::coarse>, choose<Form::nested>));
    problem.report([](Node node) { return vertices[node].value; });
}
