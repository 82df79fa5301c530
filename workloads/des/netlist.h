// Circuits of logic gates, and a generator of them.
#pragma once

#include <string>

#include "../common/graph.h"

// A buffer is an `all` of one input, and so is an input of the circuit, which the stimulus drives.
enum class Logic : uint8_t { all, any, odd };

struct Gate {
    Logic logic;
    bool inverts;
    std::vector<Node> inputs;
};

// A wire has the number of the gate that drives it.
struct Netlist {
    std::vector<Gate> gates;
    std::vector<Node> inputs, outputs;
    // Empty for a generated circuit.
    std::vector<std::string> names;

    Node add(Logic logic, std::vector<Node> inputs, bool inverts = false) {
        gates.push_back({logic, inverts, std::move(inputs)});
        return gates.size() - 1;
    }

    std::string name(Node gate) const {
        return "gate " + (names.empty() ? std::to_string(gate + 1) : "`" + names[gate] + "`");
    }
};

// Carry-select adders, side by side. Each block of four bits is added both with and without a
// carry, and the real carry then chooses. An adder's inputs are its carry and then a and b for each
// bit, from the lowest; its outputs are the sum's bits and the carry.
inline Netlist adder_array(uint32_t adders, uint32_t bits) {
    constexpr uint32_t block_bits = 4;
    Netlist net;
    auto input = [&] { return net.inputs.emplace_back(net.add(Logic::all, {})); };
    auto nand = [&](Node a, Node b) { return net.add(Logic::all, {a, b}, true); };
    // Arguments are evaluated in no fixed order, but lists are, and gates must be numbered alike.
    auto either_pair = [&](Node a, Node b, Node c, Node d) {
        return net.add(Logic::all, {nand(a, b), nand(c, d)}, true);
    };
    for (uint32_t adder = 0; adder < adders; adder++) {
        Node carry = input();
        for (uint32_t low = 0; low < bits; low += block_bits) {
            Node no_carry = net.add(Logic::all, {carry}, true);
            // An `any` of nothing is a constant 0.
            Node without = net.add(Logic::any, {}), with = net.add(Logic::any, {}, true);
            for (uint32_t bit = low; bit < std::min(bits, low + block_bits); bit++) {
                Node a = input(), b = input(), differ = net.add(Logic::odd, {a, b});
                auto add_bit = [&](Node& ripple) {
                    Node sum = net.add(Logic::odd, {differ, ripple});
                    ripple = either_pair(a, b, differ, ripple);
                    return sum;
                };
                Node sum_without = add_bit(without), sum_with = add_bit(with);
                net.outputs.push_back(either_pair(no_carry, sum_without, carry, sum_with));
            }
            carry = either_pair(no_carry, without, carry, with);
        }
        net.outputs.push_back(carry);
    }
    return net;
}
