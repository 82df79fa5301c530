// Dijkstra's algorithm. A task visits one vertex, and its timestamp is the length of the path that
// led there, so the machine's task queues do the work of the priority queue.

#include "../common/paths.h"
#include "../common/vertex.h"

using swarm::Hint;
using swarm::Timestamp;

static std::vector<Vertex> vertices;
static const Arc* arcs;

static void visit(Timestamp distance, Vertex* vertex) {
    if (vertex->value != unreached)
        return;
    vertex->value = distance;
    spawn_for_arcs(distance, *vertex, arcs,
                   [all = vertices.data()](Timestamp distance, const Arc& arc) {
                       swarm::enqueue(visit, distance + arc.weight, Hint::cacheLine(all + arc.to),
                                      all + arc.to);
                   });
}

int main(int argc, char** argv) {
    PathProblem problem(argc, argv, Weights::wanted);
    arcs = problem.graph.arcs.data();
    for (uint32_t run = 0; run < problem.options.repeat; run++) {
        reset_vertices(vertices, problem.graph, unreached);
        Vertex* source = &vertices[problem.source];
        swarm_roi_begin();
        swarm::enqueue(visit, 0, Hint::cacheLine(source), source);
        swarm::run();
        swarm_roi_end();
    }
    problem.report([](Node node) { return vertices[node].value; });
}
