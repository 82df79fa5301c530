// Breadth-first search. A task visits one vertex, and its timestamp is the level.

#include "../common/paths.h"
#include "../common/vertex.h"

using swarm::Hint;
using swarm::Timestamp;

static std::vector<Vertex> vertices;
static std::vector<Node> targets;

static void visit(Timestamp level, Vertex* vertex) {
    if (vertex->value != unreached)
        return;
    vertex->value = level;
    spawn_for_arcs(level, *vertex, targets.data(),
                   [all = vertices.data()](Timestamp level, Node to) {
                       swarm::enqueue(visit, level + 1, Hint::cacheLine(all + to), all + to);
                   });
}

int main(int argc, char** argv) {
    PathProblem problem(argc, argv, Weights::all_one);
    targets = problem.graph.targets();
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
