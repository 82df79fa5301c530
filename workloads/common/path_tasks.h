// Runs a shortest-path search whose tasks are timestamped by distance.
#pragma once

#include "paths.h"
#include "vertex.h"

using PathTask = void (*)(Timestamp distance, Vertex* vertex);

// A fine task sets its own vertex's distance. A coarse one finds it set, and sets its neighbours'.
inline void search_with_tasks(const PathProblem& problem, std::vector<Vertex>& vertices,
                              PathTask fine, PathTask coarse) {
    bool is_coarse = problem.options.tasks == "coarse";
    time_kernel(
        problem.options.repeat, [&] { reset_vertices(vertices, problem.graph, {unreached, 0, 0}); },
        [&] {
            Vertex* source = &vertices[problem.source];
            if (is_coarse)
                source->value = 0;
            swarm::enqueue(is_coarse ? coarse : fine, 0, Hint::cacheLine(source), source);
            swarm::run();
        });
    problem.report([&](Node node) { return vertices[node].value; });
}
