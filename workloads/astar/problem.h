// The shortest route between two places on a map.
#pragma once

#include <cinttypes>
#include <queue>

#include "../common/load.h"
#include "../common/region.h"
#include "coordinates.h"

// In radians.
struct Place {
    double longitude, latitude, cos_latitude;

    explicit Place(Position position)
        : longitude(position.longitude * (M_PI / 180e6)),
          latitude(position.latitude * (M_PI / 180e6)), cos_latitude(std::cos(latitude)) {}

    // The great-circle distance, by the haversine formula.
    double angle_to(const Place& other) const {
        double north = std::sin((other.latitude - latitude) / 2);
        double east = std::sin((other.longitude - longitude) / 2);
        double haversine = north * north + cos_latitude * other.cos_latitude * east * east;
        return 2 * std::asin(std::sqrt(std::min(haversine, 1.0)));
    }
};

// A lower bound on the rest of a route, which no arc lowers by more than its own length.
class Estimate {
    std::vector<Place> places;
    Place goal;
    // The least length that any arc has for its angle, so lengths may be in any unit, or be times.
    double length_per_radian;

  public:
    Estimate(const EdgeList& list, Node target)
        : places(list.positions.begin(), list.positions.end()), goal(places[target]) {
        constexpr double most = 1e15, rounding_margin = 1 - 1e-6;
        double least = most;
        for (const Edge& edge : list.edges)
            if (double angle = places[edge.from].angle_to(places[edge.to]); angle > 0)
                least = std::min(least, edge.weight / angle);
        length_per_radian = least * rounding_margin;
    }

    uint64_t operator()(Node node) const { return length_per_radian * places[node].angle_to(goal); }
};

constexpr const char* route_usage =
    R"(  --coordinates FILE    the nodes' places, as a DIMACS .co file; roads:SIDE has its own
  --target ID     where the route ends (the highest id)
  --tasks fine|coarse   a task sets its own node's distance, or its neighbours' (fine)
)";

struct RouteProblem {
    GraphOptions options;
    Graph graph;
    Node source, target;
    Estimate estimate;

    static RouteProblem load(int argc, char** argv) {
        CommandLine line(argc, argv, graph_usage(route_usage));
        std::optional<std::string_view> coordinates = line.text("--coordinates");
        std::optional<uint64_t> target_id = line.number("--target", 0, INT64_MAX);
        GraphOptions options(line, {"fine", "coarse"});
        EdgeList list = load_arcs(options, Weights::wanted);
        if (coordinates)
            list.positions = read_coordinates(std::string(*coordinates), list);
        if (list.positions.empty())
            fail("astar needs a map: give --coordinates FILE, or roads:SIDE as the graph");
        Node target = node_with_id(list, target_id, list.nodes - 1);
        return {options, Graph(list), *list.source, target, Estimate(list, target)};
    }

    // Checks and prints the answer: the route's length, and previous(node) for each node on it.
    template <typename Previous> void report(uint64_t length, Previous previous) const {
        require(length == shortest_length(), [] { return "length of the route"; });
        if (length == unreached) {
            std::puts("no route");
            return;
        }
        uint64_t walked = 0;
        for (Node node = target, steps = 0; node != source; node = previous(node), steps++) {
            uint64_t step = previous(node) < graph.nodes ? road(previous(node), node) : unreached;
            require(step != unreached && steps < graph.nodes,
                    [&] { return "step to " + graph.name(node); });
            walked += step;
        }
        require(walked == length, [] { return "route: it is not the shortest"; });
        std::printf("length of the route: %" PRIu64 "\n", length);
    }

  private:
    uint64_t road(Node from, Node to) const {
        uint64_t shortest = unreached;
        for (Arc arc : graph.arcs_of(from))
            if (arc.to == to)
                shortest = std::min<uint64_t>(shortest, arc.weight);
        return shortest;
    }

    // Dijkstra's algorithm, which does not rely on the estimate.
    uint64_t shortest_length() const {
        using Visit = std::pair<uint64_t, Node>;
        std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue;
        std::vector<char> visited(graph.nodes);
        for (queue.push({0, source}); !queue.empty();) {
            auto [distance, node] = queue.top();
            queue.pop();
            if (node == target)
                return distance;
            if (std::exchange(visited[node], true))
                continue;
            for (Arc arc : graph.arcs_of(node))
                if (!visited[arc.to])
                    queue.push({distance + arc.weight, arc.to});
        }
        return unreached;
    }
};
