// Lloyd's algorithm, in one pass over the points an iteration.

#include "problem.h"

// Returns the number of iterations.
static uint32_t cluster(const ClusterProblem& problem, Coordinate* __restrict centres,
                        uint32_t* __restrict owners) {
    const Points& points = problem.points;
    size_t dimensions = points.dimensions, count = points.size();
    std::vector<uint64_t> sums(problem.clusters * dimensions), sizes(problem.clusters);
    uint32_t iterations = 0;
    for (bool moved = true; moved && iterations < problem.max_iterations; iterations++) {
        moved = false;
        for (size_t point = 0; point < count; point++) {
            const Coordinate* at = points[point];
            uint32_t owner = nearest_centre(at, centres, dimensions, problem.clusters, dimensions);
            moved |= std::exchange(owners[point], owner) != owner;
            sizes[owner]++;
            add_point(&sums[owner * dimensions], at, dimensions);
        }
        for (size_t i = 0; i < problem.clusters; i++)
            move_centre(centres + i * dimensions, &sums[i * dimensions], std::exchange(sizes[i], 0),
                        dimensions);
    }
    return iterations;
}

int main(int argc, char** argv) {
    ClusterProblem problem(argc, argv);
    std::vector<Coordinate> centres;
    std::vector<uint32_t> owners;
    uint32_t iterations = 0;
    time_kernel(
        problem.options.repeat,
        [&] {
            centres = problem.first_centres;
            owners.assign(problem.points.size(), no_cluster);
        },
        [&] { iterations = cluster(problem, centres.data(), owners.data()); });
    problem.report(iterations, [&](size_t point) { return owners[point]; });
}
