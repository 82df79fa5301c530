// The steps of push-relabel, which the serial and task versions take in different orders.
#pragma once

#include "problem.h"

// A node's height never exceeds its distance to the sink. At `top` it cannot reach the sink.
struct Tank {
    uint64_t excess;
    uint32_t height;
    // No earlier arc leads downhill with room to spare.
    uint32_t current_arc;
    uint32_t first_arc, end_arc;
};

// `TankType` is a Tank, with whatever else a version needs.
template <typename TankType> struct Network {
    std::vector<TankType> tanks;
    std::vector<uint64_t> residuals;
    const Pipe* pipes;
    Node source, sink;
    uint32_t top;

    void reset(const FlowProblem& problem) {
        const Graph& graph = problem.graph;
        tanks.assign(graph.nodes, {});
        for (Node node = 0; node < graph.nodes; node++) {
            tanks[node].first_arc = graph.first[node];
            tanks[node].end_arc = graph.first[node + 1];
        }
        residuals = problem.capacities;
        pipes = problem.pipes.data();
        source = problem.source, sink = problem.sink, top = graph.nodes;
    }

    // Moves flow into the arc's far end. Returns whether that node now needs discharging anew.
    bool send(uint32_t arc, uint64_t amount) {
        Pipe pipe = pipes[arc];
        residuals[arc] -= amount;
        residuals[pipe.reverse] += amount;
        uint64_t& excess = tanks[pipe.to].excess;
        return std::exchange(excess, excess + amount) == 0 && amount > 0 && pipe.to != sink;
    }

    // Pushes excess downhill, until it is gone, or the arcs are, or activate(node) returns false.
    template <typename Activate> void push(Tank& tank, Activate activate) {
        uint32_t arc = tank.current_arc, below = tank.height - 1;
        uint64_t excess = tank.excess;
        for (uint32_t end = tank.end_arc; arc != end; arc++) {
            if (residuals[arc] == 0 || tanks[pipes[arc].to].height != below)
                continue;
            uint64_t amount = std::min(excess, residuals[arc]);
            excess -= amount;
            if ((send(arc, amount) && !activate(pipes[arc].to)) || excess == 0)
                break;
        }
        tank.current_arc = arc;
        tank.excess = excess;
    }

    void relabel(Tank& tank) {
        uint32_t lowest = top - 1;
        for (uint32_t arc = tank.first_arc; arc != tank.end_arc; arc++)
            if (residuals[arc] > 0)
                lowest = std::min(lowest, tanks[pipes[arc].to].height);
        set_height(tank, lowest + 1);
    }

    static void set_height(Tank& tank, uint32_t height) {
        tank.height = height;
        tank.current_arc = tank.first_arc;
    }

    // Makes every height exact, by a breadth-first search back from the sink. The nodes that it
    // reaches are left in `queue`, which has room for all; it returns their end.
    Node* relabel_globally(Node* queue) {
        for (Tank& tank : tanks)
            tank.height = top;
        Node* tail = queue;
        set_height(tanks[*tail++ = sink], 0);
        for (; queue != tail; queue++) {
            const Tank& tank = tanks[*queue];
            for (const Pipe *pipe = pipes + tank.first_arc, *end = pipes + tank.end_arc;
                 pipe != end; pipe++)
                if (tanks[pipe->to].height == top && residuals[pipe->reverse] > 0)
                    set_height(tanks[*tail++ = pipe->to], tank.height + 1);
        }
        return tail;
    }
};
