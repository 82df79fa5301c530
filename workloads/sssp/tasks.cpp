// Dijkstra's algorithm. A task visits one vertex, and its timestamp is the length of the path that
// led there, so the machine's task queues do the work of the priority queue.

#include "../common/path_tasks.h"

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

// The coarse task: there are fewer, but each writes lines that its hint does not name.
static void relax(Timestamp distance, Vertex* vertex) {
    if (vertex->value != distance)
        return;
    spawn_for_arcs(distance, *vertex, arcs,
                   [all = vertices.data()](Timestamp distance, const Arc& arc) {
                       Vertex* next = all + arc.to;
                       if (distance + arc.weight >= next->value)
                           return;
                       next->value = distance + arc.weight;
                       swarm::enqueue(relax, next->value, Hint::cacheLine(next), next);
                   });
}

int main(int argc, char** argv) {
    PathProblem problem = PathProblem::load(argc, argv, Weights::wanted);
    arcs = problem.graph.arcs.data();
    search_with_tasks(problem, vertices, visit, relax);
}
