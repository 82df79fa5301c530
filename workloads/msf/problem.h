// The minimum spanning forest, by Kruskal's algorithm. Edges have no direction.
#pragma once

#include <cinttypes>
#include <queue>

#include "../common/load.h"
#include "../common/region.h"

// Union-find, by rank and with path halving. It stores only what changes, so that tasks whose
// edges close a cycle, which is most of them, seldom write.
class Components {
    struct Member {
        Node parent;
        uint32_t rank;
    };
    std::vector<Member> members;

  public:
    void reset(Node nodes) {
        members.resize(nodes);
        for (Node node = 0; node < nodes; node++)
            members[node] = {node, 0};
    }

    Node find(Node node) {
        for (Member* all = members.data();;) {
            Node parent = all[node].parent, grandparent = all[parent].parent;
            if (parent == grandparent)
                return parent;
            node = all[node].parent = grandparent;
        }
    }

    // Returns the root that it put under the other, or nothing if the two were already joined.
    std::optional<Node> join(Node a, Node b) {
        a = find(a), b = find(b);
        if (a == b)
            return std::nullopt;
        if (members[a].rank > members[b].rank)
            std::swap(a, b);
        if (members[a].rank == members[b].rank)
            members[b].rank++;
        members[a].parent = b;
        return a;
    }
};

struct ForestProblem {
    CommandLine line;
    GraphOptions options{line, {"fine"}};
    EdgeList list = load_edges(options, Weights::wanted);

    ForestProblem(int argc, char** argv) : line(argc, argv, graph_usage("")) {
        list.direction = Direction::undirected;
    }

    // Checks the answer and prints its summary, which is the same for every minimum forest. Edges
    // that connect all that the graph does, and are no more or heavier than Prim's, are one.
    void report(const std::vector<Edge>& forest) const {
        Graph graph(list);
        Size size{forest.size(), 0};
        for (const Edge& edge : forest) {
            Node end = graph.degree(edge.from) < graph.degree(edge.to) ? edge.from : edge.to;
            Graph::Arcs arcs = graph.arcs_of(end);
            auto is_edge = [&](Arc arc) {
                return arc.to == (edge.from ^ edge.to ^ end) && arc.weight == edge.weight;
            };
            require(std::any_of(arcs.begin(), arcs.end(), is_edge),
                    [&] { return "edge at " + graph.name(end); });
            size.second += edge.weight;
        }
        require(prim(Graph({list.nodes, forest, Direction::undirected})) == size,
                [] { return "forest: it has a cycle"; });
        require(prim(graph) == size, [] { return "forest: it is not a minimum spanning one"; });
        std::printf("edges in the forest: %" PRIu64 "\ntheir weight: %" PRIu64 "\n", size.first,
                    size.second);
    }

  private:
    // A forest's edges and weight.
    using Size = std::pair<uint64_t, uint64_t>;

    static Size prim(const Graph& graph) {
        using Offer = std::pair<uint32_t, Node>;
        std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
        std::vector<uint64_t> best(graph.nodes, unreached);
        std::vector<char> joined(graph.nodes);
        Size size;
        for (Node root = 0; root < graph.nodes; root++) {
            for (offers.push({0, root}); !offers.empty();) {
                auto [weight, node] = offers.top();
                offers.pop();
                if (std::exchange(joined[node], true))
                    continue;
                size = {size.first + (node != root), size.second + weight};
                for (Arc arc : graph.arcs_of(node))
                    if (!joined[arc.to] && arc.weight < best[arc.to])
                        offers.push({best[arc.to] = arc.weight, arc.to});
            }
        }
        return size;
    }
};
