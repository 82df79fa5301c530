// Event-driven simulation. A task toggles one input of one gate at twice the simulated time. If the
// output would change, a second task, one timestamp later, sees whether it still does after the
// instant's other toggles. The hint is the gate's number.

#include "../common/spawn.h"
#include "problem.h"

struct alignas(SWARM_CACHE_LINE) PaddedGate : GateState {};

static const CircuitProblem* problem;
static std::vector<PaddedGate> gates;
static std::vector<Node> readers;

static void toggle(Timestamp ts, GateState* gate, int32_t step);

static void settle(Timestamp ts, GateState* gate) {
    if (gate->is_settled())
        return;
    Time seen = gate->flip(ts / 2);
    spawn_for_arcs(2 * seen, *gate, readers.data(),
                   [all = gates.data(), step = gate->output ? 1 : -1](Timestamp ts, Node to) {
                       swarm::enqueue(toggle, ts, to, all + to, step);
                   });
}

static void toggle(Timestamp ts, GateState* gate, int32_t step) {
    gate->high_inputs += step;
    if (!gate->is_settled())
        swarm::enqueue(settle, ts + 1, SAMEHINT, gate);
}

static void drive(Timestamp ts, size_t input, size_t vector, bool level);

// Spawns the input's first change from `level`, at or after `vector`.
static void spawn_next_change(size_t input, size_t vector, bool level) {
    while (vector < problem->vectors.size() && problem->vectors[vector][input] == level)
        vector++;
    if (vector < problem->vectors.size())
        swarm::enqueue(drive, 2 * vector * problem->period, problem->net.inputs[input], input,
                       vector, !level);
}

static void drive(Timestamp ts, size_t input, size_t vector, bool level) {
    toggle(ts, &gates[problem->net.inputs[input]], level ? 1 : -1);
    spawn_next_change(input, vector + 1, level);
}

int main(int argc, char** argv) {
    const CircuitProblem circuit(argc, argv);
    problem = &circuit;
    readers = circuit.wires.targets();
    time_kernel(
        circuit.options.repeat, [&] { circuit.reset(gates); },
        [&] {
            swarm::enqueue_all(
                swarm::u64it(0), swarm::u64it(circuit.net.inputs.size()),
                [](size_t input) { spawn_next_change(input, 0, false); }, 0);
            swarm::run();
        });
    circuit.report(gates);
}
