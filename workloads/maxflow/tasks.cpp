// Push-relabel, as in the Fractal paper. A task discharges one node, and these are unordered: all
// have one timestamp. Global relabelling must appear atomic among them. The flat form makes it one
// long task, and the nested form a domain that holds an ordered breadth-first search.

#include <swarm/aligned.h>

#include "../common/spawn.h"
#include "network.h"

struct alignas(SWARM_CACHE_LINE) PaddedTank : Tank {};

// The source's arcs are filled, and the first heights found, before any node is discharged.
enum : Timestamp { fill_time, label_time, discharge_time };

// Counting every relabelling would make all tasks conflict, so one in this many counts for all.
constexpr uint32_t relabels_per_sample = 64;

static Network<PaddedTank> network;
static void (*relabel_globally)(Timestamp);
static std::vector<Node> queue;
static swarm::aligned<uint64_t> relabels;

static void relabel_flat(Timestamp) { network.relabel_globally(queue.data()); }

static void visit(Timestamp ts, Tank* tank) {
    if (tank->height != network.top)
        return;
    network.set_height(*tank, ts - 1);
    spawn_for_arcs(ts + 1, *tank, network.pipes, [](Timestamp ts, const Pipe& pipe) {
        Tank* next = &network.tanks[pipe.to];
        if (network.residuals[pipe.reverse] > 0)
            swarm::enqueue(visit, ts, Hint::cacheLine(next), next);
    });
}

static void forget_height(Timestamp, Tank* tank) { tank->height = network.top; }

// In the new domain, heights are forgotten at timestamp 0, and height h is found at h + 1.
static void relabel_nested(Timestamp) {
    swarm::deepen();
    PaddedTank* tanks = network.tanks.data();
    auto spawn = [](Timestamp ts, Tank& tank) {
        swarm::enqueue(forget_height, ts, Hint::cacheLine(&tank), &tank);
    };
    swarm::enqueue_all<NOHINT, swarm::max_children - 1>(tanks, tanks + network.top, spawn, 0);
    swarm::enqueue(visit, 1, Hint::cacheLine(tanks + network.sink), tanks + network.sink);
}

static void count_relabels(Timestamp ts) {
    if ((relabels.value += relabels_per_sample) < uint64_t(relabels_per_node) * network.top)
        return;
    relabels = 0;
    swarm::enqueue(relabel_globally, ts, NOHINT);
}

static void discharge(Timestamp ts, Node node);

static void activate(Node node) {
    swarm::enqueue(discharge, discharge_time, Hint::cacheLine(&network.tanks[node]), node);
}

// Every node with excess, below the top, has exactly one of these waiting.
static void discharge(Timestamp ts, Node node) {
    Tank& tank = network.tanks[node];
    if (tank.height == network.top)
        return;
    // Two children are kept for the count and for this node's next turn.
    uint32_t room = swarm::max_children - 2;
    network.push(tank, [&](Node next) { return activate(next), --room > 0; });
    if (tank.excess == 0)
        return;
    if (tank.current_arc == tank.end_arc) {
        network.relabel(tank);
        if (Random(uint64_t(node) << 32 | tank.height).below(relabels_per_sample) == 0)
            swarm::enqueue(count_relabels, ts, Hint::cacheLine(&relabels));
    }
    activate(node);
}

static void fill_from_source(Timestamp ts) {
    spawn_for_arcs(ts, network.tanks[network.source], network.pipes,
                   [](Timestamp, const Pipe& pipe) {
                       uint32_t arc = &pipe - network.pipes;
                       if (network.send(arc, network.residuals[arc]))
                           activate(pipe.to);
                   });
}

int main(int argc, char** argv) {
    FlowProblem problem = FlowProblem::load(argc, argv);
    relabel_globally = problem.options.tasks == "flat" ? relabel_flat : relabel_nested;
    queue.resize(problem.graph.nodes);
    time_kernel(
        problem.options.repeat,
        [&] {
            network.reset(problem);
            relabels = 0;
        },
        [] {
            swarm::enqueue(fill_from_source, fill_time, NOHINT);
            swarm::enqueue(relabel_globally, label_time, NOHINT);
            swarm::run();
        });
    problem.report(network.residuals);
}
