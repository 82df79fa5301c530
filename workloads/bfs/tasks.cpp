// Breadth-first search. A task visits one vertex, and its timestamp is the level.

#include "../common/path_tasks.h"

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

// The coarse task: there are fewer, but each writes lines that its hint does not name.
static void expand(Timestamp level, Vertex* vertex) {
    spawn_for_arcs(level, *vertex, targets.data(),
                   [all = vertices.data()](Timestamp level, Node to) {
                       if (all[to].value != unreached)
                           return;
                       all[to].value = level + 1;
                       swarm::enqueue(expand, level + 1, Hint::cacheLine(all + to), all + to);
                   });
}

int main(int argc, char** argv) {
    PathProblem problem = PathProblem::load(argc, argv, Weights::all_one);
    targets = problem.graph.targets();
    search_with_tasks(problem, vertices, visit, expand);
}
