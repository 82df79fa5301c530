// The maximum flow, by push-relabel. Like most such codes it stops at a maximum preflow, which
// gives the flow's value and a minimum cut, and leaves excess where it cannot reach the sink.
#pragma once

#include <cinttypes>

#include "../common/load.h"
#include "../common/region.h"

// An arc of the residual network. Opposite and parallel edges share one pair of them.
struct Pipe {
    Node to;
    uint32_t reverse;
};

// Both versions relabel globally once they have done this many relabellings for each node.
constexpr uint32_t relabels_per_node = 1;

constexpr const char* flow_usage = R"(  --target ID     the sink (the file's, or the highest id)
  --tasks nested|flat   relabel globally in a domain of small tasks, or in one task (nested)
)";

struct FlowProblem {
    GraphOptions options;
    Graph graph;
    Node source, sink;
    // Both are indexed like the graph's arcs.
    std::vector<Pipe> pipes = {};
    std::vector<uint64_t> capacities = {};

    static FlowProblem load(int argc, char** argv) {
        CommandLine line(argc, argv, graph_usage(flow_usage));
        std::optional<uint64_t> sink_id = line.number("--target", 0, INT64_MAX);
        GraphOptions options(line, {"nested", "flat"});
        EdgeList list = load_arcs(options, Weights::wanted);
        Node sink = node_with_id(list, sink_id, list.sink.value_or(list.nodes - 1));
        if (sink == *list.source)
            fail("the source is also the sink; give another with --source or --target");
        bool both_ways =
            std::exchange(list.direction, Direction::undirected) == Direction::undirected;
        FlowProblem problem{options, Graph(list), *list.source, sink};
        problem.lay_pipes(list.edges, both_ways);
        return problem;
    }

    // Checks the answer, which is each pipe's unused capacity, and prints its summary. A preflow is
    // maximum if the nodes that can still reach the sink include neither the source nor any excess.
    void report(const std::vector<uint64_t>& residuals) const {
        std::vector<int64_t> excess(graph.nodes);
        for (Node node = 0; node < graph.nodes; node++) {
            auto describe = [&] { return "flow at " + graph.name(node); };
            for (uint32_t arc = graph.first[node]; arc < graph.first[node + 1]; arc++) {
                uint32_t reverse = pipes[arc].reverse;
                uint64_t both = capacities[arc] + capacities[reverse];
                require(residuals[arc] <= both && residuals[arc] + residuals[reverse] == both,
                        describe);
                excess[node] += residuals[arc] - capacities[arc];
            }
            require(node == source || excess[node] >= 0, describe);
        }
        std::vector<char> reaches_sink(graph.nodes);
        std::vector<Node> found{sink};
        reaches_sink[sink] = true;
        for (size_t i = 0; i < found.size(); i++) {
            Node node = found[i];
            require(node == sink || (node != source && excess[node] == 0),
                    [&] { return "flow: more can leave " + graph.name(node); });
            for (uint32_t arc = graph.first[node]; arc < graph.first[node + 1]; arc++)
                if (residuals[pipes[arc].reverse] > 0 &&
                    !std::exchange(reaches_sink[pipes[arc].to], true))
                    found.push_back(pipes[arc].to);
        }
        std::printf("maximum flow: %" PRId64 "\nnodes on the sink's side of the cut: %zu\n",
                    excess[sink], found.size());
    }

  private:
    void lay_pipes(const std::vector<Edge>& edges, bool both_ways) {
        graph.drop_loops_and_repeats();
        auto before = [](Arc a, Arc b) { return a.to < b.to; };
        Arc* arcs = graph.arcs.data();
        for (Node node = 0; node < graph.nodes; node++)
            std::sort(arcs + graph.first[node], arcs + graph.first[node + 1], before);
        auto arc_between = [&](Node from, Node to) -> uint32_t {
            Graph::Arcs out = graph.arcs_of(from);
            return std::lower_bound(out.begin(), out.end(), Arc{to, 0}, before) - arcs;
        };
        for (Node node = 0; node < graph.nodes; node++)
            for (Arc arc : graph.arcs_of(node))
                pipes.push_back({arc.to, arc_between(arc.to, node)});
        capacities.resize(pipes.size());
        for (const Edge& edge : edges) {
            if (edge.from == edge.to)
                continue;
            uint32_t arc = arc_between(edge.from, edge.to);
            capacities[arc] += edge.weight;
            capacities[pipes[arc].reverse] += both_ways ? edge.weight : 0;
        }
    }
};
