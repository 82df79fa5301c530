// Lloyd's algorithm. An iteration has three timestamps. At the first, a task finds one point's
// cluster, hinted by the point's cache line, and a tiny one adds it in, hinted by the cluster. At
// the second, a task sees whether any point moved. At the third, a task moves each centre.

#include <swarm/aligned.h>

#include "../common/spawn.h"
#include "problem.h"

enum : Timestamp { assign_step, decide_step, move_step, steps };

// Rows that each start a cache line.
template <typename T> class Rows {
    static constexpr size_t per_line = SWARM_CACHE_LINE / sizeof(T);
    std::vector<swarm::aligned<std::array<T, per_line>>> lines;

  public:
    size_t stride = 0;

    void reset(size_t rows, size_t width) {
        stride = (width + per_line - 1) / per_line * per_line;
        lines.assign(rows * stride / per_line, {});
    }
    T* operator[](size_t row) { return reinterpret_cast<T*>(lines.data()) + row * stride; }
};

// A cluster's row of `tallies`.
enum { point_count, moved_count, first_sum };

static const ClusterProblem* problem;
static size_t dimensions;
static Rows<Coordinate> centres;
static Rows<uint64_t> tallies;
static std::vector<swarm::aligned<uint32_t>> owners;
static swarm::aligned<uint32_t> iterations;

static void join(Timestamp, uint64_t* tally, const Coordinate* point, bool moved) {
    tally[point_count]++;
    tally[moved_count] += moved;
    add_point(tally + first_sum, point, dimensions);
}

static void assign(Timestamp ts, size_t point) {
    const Coordinate* at = problem->points[point];
    uint32_t owner = nearest_centre(at, centres[0], centres.stride, problem->clusters, dimensions);
    bool moved = std::exchange(owners[point].value, owner) != owner;
    swarm::enqueue(join, ts, owner, tallies[owner], at, moved);
}

static void move(Timestamp, uint32_t cluster) {
    uint64_t* tally = tallies[cluster];
    tally[moved_count] = 0;
    move_centre(centres[cluster], tally + first_sum, std::exchange(tally[point_count], 0),
                dimensions);
}

static void decide(Timestamp ts);

static void start_iteration(Timestamp ts) {
    swarm::enqueue_all<NOHINT, swarm::max_children - 1>(
        swarm::u64it(0), swarm::u64it(owners.size()),
        [](Timestamp ts, size_t point) {
            swarm::enqueue(assign, ts, Hint::cacheLine(problem->points[point]), point);
        },
        ts + assign_step);
    swarm::enqueue(decide, ts + decide_step, NOHINT);
}

static void decide(Timestamp ts) {
    uint32_t cluster = 0;
    while (cluster < problem->clusters && tallies[cluster][moved_count] == 0)
        cluster++;
    if (++iterations.value == problem->max_iterations || cluster == problem->clusters)
        return;
    Timestamp start = ts - decide_step;
    swarm::enqueue_all<NOHINT, swarm::max_children - 1>(
        swarm::u32it(0), swarm::u32it(problem->clusters),
        [](Timestamp ts, uint32_t cluster) { swarm::enqueue(move, ts, cluster, cluster); },
        start + move_step);
    swarm::enqueue(start_iteration, start + steps, NOHINT);
}

static void reset() {
    centres.reset(problem->clusters, dimensions);
    for (size_t cluster = 0; cluster < problem->clusters; cluster++)
        std::copy_n(&problem->first_centres[cluster * dimensions], dimensions, centres[cluster]);
    tallies.reset(problem->clusters, first_sum + dimensions);
    owners.assign(problem->points.size(), no_cluster);
    iterations = 0;
}

int main(int argc, char** argv) {
    const ClusterProblem clustering(argc, argv);
    problem = &clustering;
    dimensions = clustering.points.dimensions;
    time_kernel(clustering.options.repeat, reset, [] {
        swarm::enqueue(start_iteration, 0, NOHINT);
        swarm::run();
    });
    clustering.report(iterations, [](size_t point) { return owners[point].value; });
}
