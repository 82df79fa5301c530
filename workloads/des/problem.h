// Discrete-event simulation of a circuit. It starts settled with every input at 0, and takes a new
// vector of inputs each period. A gate passes on every change after its own delay, however short
// the pulse, but changes that reach it at the same instant count as one.
#pragma once

#include <cinttypes>

#include "../common/command_line.h"
#include "../common/random.h"
#include "../common/region.h"
#include "bench.h"

using Time = uint64_t;

constexpr uint32_t max_delay = 63;

// What a kernel keeps for each gate.
struct GateState {
    // The logic is true when the bits `mask` of the number of high inputs equal `match`.
    uint32_t high_inputs, mask, match;
    bool inverts, output;
    uint8_t delay;
    uint32_t first_arc, end_arc;
    // The output's waveform, in brief.
    uint64_t changes, sum_of_times;

    bool is_settled() const { return (((high_inputs & mask) == match) != inverts) == output; }

    // Changes the output, which its readers see at the time returned.
    Time flip(Time now) {
        output = !output;
        changes++;
        sum_of_times += now + delay;
        return now + delay;
    }
};

constexpr const char* circuit_usage = R"(CIRCUIT [OPTION]...

CIRCUIT is a .bench file, - for standard input, or
  adders:COUNT[:BITS]      COUNT carry-select adders of BITS bits (32)

  --vectors N     apply N random vectors of inputs (16)
  --stimulus FILE   or these: a line for each vector, with a 0 or 1 for each input
  --period N      the time between vectors (just enough for the circuit to settle)
)";

class CircuitProblem {
    CommandLine line;
    std::optional<uint64_t> vector_count = line.number("--vectors", 1, 1 << 24);
    std::optional<std::string_view> stimulus = line.text("--stimulus");
    std::optional<Time> given_period = line.number("--period", 1, UINT32_MAX);

  public:
    Options options{line, {"fine"}};
    Netlist net = load_netlist();
    // From each gate to those that read it.
    Graph wires = connect();
    std::vector<std::vector<bool>> vectors = stimulus ? read_vectors() : draw_vectors();
    // Every gate comes after its inputs.
    std::vector<Node> order = sort_gates();
    Time period = given_period ? *given_period : settling_time();

    CircuitProblem(int argc, char** argv)
        : line(argc, argv, std::string(circuit_usage) + common_usage) {}

    // Picoseconds, roughly: more for more transistors in series, and for more load.
    uint32_t delay(Node node) const {
        const Gate& gate = net.gates[node];
        uint32_t own = gate.logic == Logic::odd ? 20 : gate.inverts ? 6 : 12;
        uint64_t delay = own + 3 * gate.inputs.size() + 2 * uint64_t(wires.degree(node));
        return std::min<uint64_t>(delay, max_delay);
    }

    template <typename State> void reset(std::vector<State>& states) const {
        states.assign(wires.nodes, {});
        for (Node node : order) {
            const Gate& gate = net.gates[node];
            GateState& state = states[node];
            for (Node input : gate.inputs)
                state.high_inputs += states[input].output;
            state.mask = gate.logic == Logic::odd ? 1 : UINT32_MAX;
            state.match = gate.logic == Logic::all ? std::max<size_t>(gate.inputs.size(), 1) : 0;
            state.inverts = gate.inverts == (gate.logic == Logic::all);
            state.output = !state.is_settled();
            state.delay = delay(node);
            state.first_arc = wires.first[node];
            state.end_arc = wires.first[node + 1];
        }
    }

    // Checks the answer and prints its summary. The check has no event queue: it works out each
    // gate's whole waveform from those of its inputs.
    template <typename State> void report(const std::vector<State>& states) const {
        std::vector<Waveform> waveforms(wires.nodes);
        for (size_t input = 0; input < net.inputs.size(); input++)
            waveforms[net.inputs[input]] = input_waveform(input);
        uint64_t changes = 0, sum_of_times = 0;
        for (Node node : order) {
            const Gate& gate = net.gates[node];
            if (gate.logic != Logic::all || !gate.inputs.empty())
                waveforms[node] = gate_waveform(node, waveforms);
            const auto& [start, times] = waveforms[node];
            const GateState& state = states[node];
            require(state.changes == times.size() && state.output == (start ^ (times.size() % 2)) &&
                        state.sum_of_times == std::accumulate(times.begin(), times.end(), Time(0)),
                    [&] { return "waveform at " + net.name(node); });
            changes += state.changes;
            sum_of_times += state.sum_of_times;
        }
        std::string outputs;
        for (Node output : net.outputs)
            outputs += states[output].output ? '1' : '0';
        std::printf("changes: %" PRIu64 "\nsum of their times: %" PRIu64 "\nlast outputs: %s\n",
                    changes, sum_of_times, outputs.c_str());
    }

  private:
    struct Waveform {
        bool start = false;
        std::vector<Time> changes;
    };

    Waveform input_waveform(size_t input) const {
        Waveform wave;
        for (size_t step = 0; step < vectors.size(); step++)
            if (vectors[step][input] != wave.changes.size() % 2)
                wave.changes.push_back(step * period + delay(net.inputs[input]));
        return wave;
    }

    Waveform gate_waveform(Node node, const std::vector<Waveform>& waveforms) const {
        const Gate& gate = net.gates[node];
        std::vector<std::pair<Time, int>> steps;
        size_t high = 0;
        for (Node input : gate.inputs) {
            bool level = waveforms[input].start;
            high += level;
            for (Time time : waveforms[input].changes)
                steps.push_back({time, (level = !level) ? 1 : -1});
        }
        std::sort(steps.begin(), steps.end());
        auto output = [&] {
            return gate.inverts != (gate.logic == Logic::all   ? high == gate.inputs.size()
                                    : gate.logic == Logic::any ? high > 0
                                                               : high % 2 == 1);
        };
        Waveform wave{output(), {}};
        for (size_t i = 0, level = wave.start, lag = delay(node); i < steps.size(); i++) {
            high += steps[i].second;
            bool ends_instant = i + 1 == steps.size() || steps[i + 1].first != steps[i].first;
            if (ends_instant && std::exchange(level, output()) != output())
                wave.changes.push_back(steps[i].first + lag);
        }
        return wave;
    }

    Netlist load_netlist() const {
        constexpr uint64_t most_bits = 1 << 24;
        Recipe recipe(options.input);
        if (recipe.kind != "adders")
            return BenchReader::read(options.input);
        uint64_t adders = parse_number("the number of adders", recipe.size(), 1, most_bits / 32);
        return adder_array(adders, parse_number("the number of bits", recipe.detail_or("32"), 1,
                                                most_bits / adders));
    }

    Graph connect() const {
        EdgeList list{Node(net.gates.size()), {}, Direction::directed};
        for (Node node = 0; node < list.nodes; node++)
            for (Node input : net.gates[node].inputs)
                list.edges.push_back({input, node, 1});
        return Graph(list);
    }

    std::vector<Node> sort_gates() const {
        std::vector<Node> sorted;
        std::vector<size_t> waiting(wires.nodes);
        for (Node node = 0; node < wires.nodes; node++)
            if ((waiting[node] = net.gates[node].inputs.size()) == 0)
                sorted.push_back(node);
        for (size_t i = 0; i < sorted.size(); i++)
            for (Arc wire : wires.arcs_of(sorted[i]))
                if (--waiting[wire.to] == 0)
                    sorted.push_back(wire.to);
        for (Node node = 0; node < wires.nodes; node++)
            if (waiting[node] > 0)
                fail(net.name(node) +
                     " depends on a loop with no DFF in it, and might never settle");
        return sorted;
    }

    Time settling_time() const {
        std::vector<Time> settled(wires.nodes);
        for (Node node : order) {
            for (Node input : net.gates[node].inputs)
                settled[node] = std::max(settled[node], settled[input]);
            settled[node] += delay(node);
        }
        return *std::max_element(settled.begin(), settled.end());
    }

    std::vector<std::vector<bool>> draw_vectors() const {
        Random random(options.seed);
        std::vector<std::vector<bool>> drawn(vector_count.value_or(16));
        for (std::vector<bool>& vector : drawn)
            while (vector.size() < net.inputs.size())
                vector.push_back(random.below(2));
        return drawn;
    }

    std::vector<std::vector<bool>> read_vectors() const {
        if (vector_count)
            fail("give --vectors or --stimulus, not both");
        Text text{std::string(*stimulus)};
        std::vector<std::vector<bool>> read;
        for (Scanner in(text); in.find_data('#'); in.finish_line()) {
            std::vector<bool>& vector = read.emplace_back();
            while (!in.at_line_end()) {
                if (in.peek_field().find_first_not_of("01") != std::string_view::npos)
                    in.expected("only 0 and 1");
                for (char bit : in.field())
                    vector.push_back(bit == '1');
            }
            if (vector.size() != net.inputs.size())
                in.error("the circuit has " + std::to_string(net.inputs.size()) +
                         " inputs, but this vector has " + std::to_string(vector.size()));
        }
        if (read.empty())
            fail(text.name + " has no vectors");
        return read;
    }
};
