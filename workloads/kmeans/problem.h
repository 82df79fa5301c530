// Lloyd's k-means: each point joins the nearest centre, or the first of several, and each centre
// moves to the mean of its points, until no point moves.
#pragma once

#include <cinttypes>

#include "../common/command_line.h"
#include "../common/region.h"
#include "points.h"

constexpr uint32_t no_cluster = UINT32_MAX;

// `centres` holds `clusters` of them, `stride` apart.
inline uint32_t nearest_centre(const Coordinate* point, const Coordinate* centres, size_t stride,
                               uint32_t clusters, size_t dimensions) {
    uint32_t nearest = 0;
    uint64_t least = UINT64_MAX;
    for (uint32_t cluster = 0; cluster < clusters; cluster++, centres += stride) {
        uint64_t distance = 0;
#pragma GCC unroll 4
        for (size_t axis = 0; axis < dimensions; axis++) {
            int64_t gap = int64_t(point[axis]) - centres[axis];
            distance += gap * gap;
        }
        if (distance < least)
            least = distance, nearest = cluster;
    }
    return nearest;
}

inline void add_point(uint64_t* sums, const Coordinate* point, size_t dimensions) {
    for (size_t axis = 0; axis < dimensions; axis++)
        sums[axis] += point[axis];
}

// Moves a centre to the mean of `count` points, if there are any, and clears their sums.
inline void move_centre(Coordinate* centre, uint64_t* sums, uint64_t count, size_t dimensions) {
    for (size_t axis = 0; axis < dimensions && count > 0; axis++)
        centre[axis] = std::exchange(sums[axis], 0) / count;
}

constexpr const char* cluster_usage = R"(POINTS [OPTION]...

POINTS is a file with a line of numbers for each point, - for standard input, or
  clouds:POINTS[:DIMENSIONS]   random points around 16 centres, in DIMENSIONS (24) dimensions

  --clusters K    how many to find (40), starting from points chosen at random
  --iterations N  stop after this many, even if points still move (500)
  --labels N      ignore the first N fields of each line (0; STAMP's files have 1)
)";

class ClusterProblem {
    CommandLine line;
    std::optional<uint64_t> labels = line.number("--labels", 0, max_dimensions);

  public:
    uint32_t clusters = line.number("--clusters", 1, INT32_MAX).value_or(40);
    uint32_t max_iterations = line.number("--iterations", 1, INT32_MAX).value_or(500);
    Options options{line, {"fine"}};
    Points points = load_points();
    std::vector<Coordinate> first_centres = choose_centres();

    ClusterProblem(int argc, char** argv)
        : line(argc, argv, std::string(cluster_usage) + common_usage) {}

    // Checks the answer, which cluster_of(point) gives, and prints its summary. The check runs the
    // algorithm again, as plainly as can be, and shares no code with the kernels.
    template <typename ClusterOf> void report(uint32_t iterations, ClusterOf cluster_of) const {
        Points centres{points.dimensions, first_centres};
        std::vector<uint32_t> owners(points.size(), no_cluster), before;
        uint32_t done = 0;
        for (; done < max_iterations && owners != before; done++) {
            before = owners;
            iterate_plainly(centres, owners);
        }
        require(iterations == done, [] { return "number of iterations"; });
        uint64_t checksum = 0;
        unsigned __int128 error = 0;
        for (size_t point = 0; point < points.size(); point++) {
            require(cluster_of(point) == owners[point],
                    [&] { return "cluster for point " + std::to_string(point + 1); });
            checksum += (point + 1) * (owners[point] + 1);
            error += squared_distance(points[point], centres[owners[point]]);
        }
        std::printf("iterations: %u\nsum of squared distances: %.5g\nsum of cluster times point: "
                    "%" PRIu64 "\n",
                    iterations, double(error) * points.unit * points.unit, checksum);
    }

  private:
    uint64_t squared_distance(const Coordinate* a, const Coordinate* b) const {
        return std::inner_product(a, a + points.dimensions, b, uint64_t(0), std::plus<>(),
                                  [](int64_t x, int64_t y) { return (x - y) * (x - y); });
    }

    void iterate_plainly(Points& centres, std::vector<uint32_t>& owners) const {
        size_t dimensions = points.dimensions;
        std::vector<uint64_t> distances(clusters), counts(clusters), sums(clusters * dimensions);
        for (size_t point = 0; point < points.size(); point++) {
            for (uint32_t cluster = 0; cluster < clusters; cluster++)
                distances[cluster] = squared_distance(points[point], centres[cluster]);
            owners[point] =
                std::min_element(distances.begin(), distances.end()) - distances.begin();
            counts[owners[point]]++;
            for (size_t axis = 0; axis < dimensions; axis++)
                sums[owners[point] * dimensions + axis] += points[point][axis];
        }
        for (size_t i = 0; i < sums.size(); i++)
            if (counts[i / dimensions] > 0)
                centres.coordinates[i] = sums[i] / counts[i / dimensions];
    }

    Points load_points() const {
        Recipe recipe(options.input);
        if (recipe.kind != "clouds")
            return read_points(options.input, labels);
        size_t dimensions =
            parse_number("the number of dimensions", recipe.detail_or("24"), 1, max_dimensions);
        size_t count =
            parse_number("the number of points", recipe.size(), 1, INT32_MAX / dimensions);
        return cloud_points(count, dimensions, Random(options.seed));
    }

    std::vector<Coordinate> choose_centres() const {
        if (clusters > points.size())
            fail("there are only " + std::to_string(points.size()) + " points for " +
                 std::to_string(clusters) + " clusters; give --clusters");
        std::vector<uint32_t> order =
            Random(options.seed).keyed(clusters).permutation(points.size());
        std::vector<Coordinate> centres;
        for (uint32_t cluster = 0; cluster < clusters; cluster++)
            centres.insert(centres.end(), points[order[cluster]],
                           points[order[cluster]] + points.dimensions);
        return centres;
    }
};
