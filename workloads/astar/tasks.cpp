// A*. A task visits one junction, and its timestamp is the length of the path that led there plus
// the estimate of the rest. Once the target is reached, the tasks that are left do nothing.

#include <swarm/aligned.h>

#include "../common/vertex.h"
#include "problem.h"

struct alignas(32) Junction {
    uint64_t distance;
    uint32_t first_arc, end_arc;
    Node previous;
};

static const RouteProblem* problem;
static std::vector<Junction> junctions;
static swarm::aligned<bool> arrived;

static uint64_t hint(Node node) { return Hint::cacheLine(&junctions[node]); }

// Calls follow(ts, next, distance there, node) for each road out of `node`, unless it is the
// target.
template <typename Follow> static void leave(Timestamp ts, Node node, Follow follow) {
    if (node == problem->target) {
        arrived = true;
        return;
    }
    const Junction& junction = junctions[node];
    spawn_for_arcs(ts, junction, problem->graph.arcs.data(),
                   [distance = junction.distance, node, follow](Timestamp ts, const Arc& arc) {
                       follow(ts, arc.to, distance + arc.weight, node);
                   });
}

// Rounding in the estimate must not put a child before its parent.
static Timestamp total(Timestamp parent, Node node, uint64_t distance) {
    return std::max(parent, distance + problem->estimate(node));
}

static void visit(Timestamp ts, Node node, uint64_t distance, Node previous) {
    Junction& junction = junctions[node];
    if (junction.distance != unreached || arrived)
        return;
    junction.distance = distance;
    junction.previous = previous;
    leave(ts, node, [](Timestamp ts, Node next, uint64_t distance, Node node) {
        swarm::enqueue(visit, total(ts, next, distance), hint(next), next, distance, node);
    });
}

// The coarse task: there are fewer, but each writes lines that its hint does not name.
static void relax(Timestamp ts, Node node, uint64_t distance) {
    if (junctions[node].distance != distance || arrived)
        return;
    leave(ts, node, [](Timestamp ts, Node next, uint64_t distance, Node node) {
        Junction& junction = junctions[next];
        if (distance >= junction.distance)
            return;
        junction.distance = distance;
        junction.previous = node;
        swarm::enqueue(relax, total(ts, next, distance), hint(next), next, distance);
    });
}

int main(int argc, char** argv) {
    const RouteProblem route = RouteProblem::load(argc, argv);
    problem = &route;
    bool is_coarse = route.options.tasks == "coarse";
    time_kernel(
        route.options.repeat,
        [&] {
            reset_vertices(junctions, route.graph, {unreached, 0, 0, 0});
            arrived = false;
        },
        [&] {
            if (is_coarse) {
                junctions[route.source].distance = 0;
                swarm::enqueue(relax, 0, hint(route.source), route.source, 0);
            } else {
                swarm::enqueue(visit, 0, hint(route.source), route.source, 0, route.source);
            }
            swarm::run();
        });
    route.report(junctions[route.target].distance,
                 [](Node node) { return junctions[node].previous; });
}
