// Finds routes on a map with obstacles, by flooding it from the start one wavefront at a time.

#include <algorithm>
#include <utility>
#include <vector>

#include "../common.h"

class RouteFinder {
    // A cell has been reached if it holds the number of the current search.
    struct Visit {
        int search, distance;
    };

    int width;
    const std::vector<char>& blocked;
    std::vector<Visit> visits;
    std::vector<int> front, next_front;
    int front_size = 0, next_size = 0, search = 0;

    void visit(int cell, int distance) {
        if (visits[cell].search != search && !blocked[cell]) {
            visits[cell] = {search, distance};
            T4_TASK { next_front[next_size++] = cell; }
        }
    }

    void advance(int distance) {
        next_size = 0;
        for (int i = 0; i < front_size; i++) {
            int cell = front[i];
            for (int row : {cell - width, cell, cell + width}) {
                T4_TASK { visit(row - 1, distance); }
                T4_TASK { visit(row, distance); }
                T4_TASK { visit(row + 1, distance); }
            }
        }
        std::swap(front, next_front);
        front_size = next_size;
    }

  public:
    RouteFinder(int width, const std::vector<char>& blocked)
        : width(width), blocked(blocked), visits(blocked.size()), front(blocked.size()),
          next_front(blocked.size()) {}

    // The number of moves, diagonal ones included, or -1 if there is no route.
    int route_length(int start, int goal) {
        visits[start] = {++search, 0};
        front[0] = start;
        front_size = 1;
        for (int distance = 1; front_size > 0 && visits[goal].search != search; distance++)
            advance(distance);
        return visits[goal].search == search ? visits[goal].distance : -1;
    }

    // The order of the last wavefront depends on the order of every append before it.
    uint64_t digest() const {
        uint64_t sum = checksum(0, visits.data(), visits.size() * sizeof(Visit));
        return checksum(sum, front.data(), front_size * sizeof(int));
    }
};

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "SIDE ROUTES", 16384);
    int side = arguments.first, width = side + 2;
    uint64_t* seed = &arguments.seed;
    std::vector<char> blocked(width * width, true);
    for (int y = 1; y <= side; y++)
        for (int x = 1; x <= side; x++)
            blocked[y * width + x] = random_below(seed, 4) == 0;
    // Each route goes from the middle third of the map to its northern edge.
    std::vector<std::pair<int, int>> routes;
    for (int n = 0; n < arguments.second; n++) {
        int y = 1 + side / 3 + random_below(seed, side / 3);
        int start = y * width + 1 + side / 3 + random_below(seed, side / 3);
        int goal = width + 1 + random_below(seed, side);
        blocked[start] = blocked[goal] = false;
        routes.emplace_back(start, goal);
    }
    RouteFinder finder(width, blocked);
    std::vector<int> lengths(routes.size());

    swarm_roi_begin();
    for (size_t n = 0; n < routes.size(); n++)
        lengths[n] = finder.route_length(routes[n].first, routes[n].second);
    swarm_roi_end();

    printf("longest route: %d\n", *std::max_element(lengths.begin(), lengths.end()));
    print_checksum(checksum(finder.digest(), lengths.data(), lengths.size() * sizeof(int)));
}
