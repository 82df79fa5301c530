// Event-driven simulation with a timing wheel, which has a slot for each instant up to the longest
// delay. An event is a change of one gate's output.

#include "problem.h"

class Simulator {
    struct Event {
        Node gate;
        int32_t step;
    };
    std::vector<Event> wheel[max_delay + 1];
    size_t pending = 0;
    // The gates whose inputs change at this instant, some more than once.
    std::vector<Node> touched;
    std::vector<Node> readers;

    void run_instant(Time now, Node* end_touched) {
        GateState* all = states.data();
        std::vector<Event>& due = wheel[now % std::size(wheel)];
        for (Event event : due) {
            const Node* end = readers.data() + all[event.gate].end_arc;
            for (const Node* to = readers.data() + all[event.gate].first_arc; to != end; to++) {
                all[*to].high_inputs += event.step;
                *end_touched++ = *to;
            }
        }
        pending -= due.size();
        due.clear();
        for (const Node* node = touched.data(); node != end_touched; node++) {
            if (GateState& gate = all[*node]; !gate.is_settled()) {
                Time seen = gate.flip(now);
                wheel[seen % std::size(wheel)].push_back({*node, gate.output ? 1 : -1});
                pending++;
            }
        }
    }

  public:
    std::vector<GateState> states;

    explicit Simulator(const CircuitProblem& problem)
        : touched(problem.wires.arcs.size() + problem.net.inputs.size()),
          readers(problem.wires.targets()) {}

    void run(const CircuitProblem& problem) {
        const std::vector<Node>& inputs = problem.net.inputs;
        for (size_t step = 0; step < problem.vectors.size(); step++) {
            Node* end_touched = touched.data();
            for (size_t input = 0; input < inputs.size(); input++)
                states[*end_touched++ = inputs[input]].high_inputs = problem.vectors[step][input];
            Time now = step * problem.period;
            Time end = step + 1 < problem.vectors.size() ? now + problem.period : UINT64_MAX;
            run_instant(now, end_touched);
            while (pending > 0 && ++now < end)
                run_instant(now, touched.data());
        }
    }
};

int main(int argc, char** argv) {
    CircuitProblem problem(argc, argv);
    Simulator simulator(problem);
    time_kernel(
        problem.options.repeat, [&] { problem.reset(simulator.states); },
        [&] { simulator.run(problem); });
    problem.report(simulator.states);
}
