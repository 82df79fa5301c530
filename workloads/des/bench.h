// Reads a circuit in the .bench format of the ISCAS and ITC benchmarks: `INPUT(a)`, `OUTPUT(c)` and
// `c = NAND(a, b)`, in any order. A flip-flop is cut open, as by a scan chain: its output becomes
// an input of the circuit, and its input an output.
#pragma once

#include <unordered_map>

#include "../common/scanner.h"
#include "netlist.h"

class BenchReader {
    Netlist net;
    std::unordered_map<std::string_view, Node> wires;
    // For each wire that no line has yet defined, the line that first used it.
    std::vector<std::optional<Scanner>> awaited;
    Scanner line;
    std::string_view rest;

    void skip_spaces() {
        rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r"), rest.size()));
    }

    bool accept(char mark) {
        skip_spaces();
        bool found = !rest.empty() && rest[0] == mark;
        rest.remove_prefix(found);
        return found;
    }

    [[noreturn]] void expected(const std::string& what) const {
        line.error("expected " + what + ", found " +
                   (rest.empty() ? "the end of the line" : excerpt(rest)));
    }

    std::string_view word() {
        skip_spaces();
        std::string_view found = rest.substr(0, rest.find_first_of(" \t\r(),="));
        if (found.empty())
            expected("a name");
        rest.remove_prefix(found.size());
        return found;
    }

    Node wire(std::string_view name) {
        auto [entry, is_new] = wires.try_emplace(name, net.gates.size());
        if (is_new) {
            net.add(Logic::all, {});
            net.names.emplace_back(name);
            awaited.push_back(line);
        }
        return entry->second;
    }

    Node define(std::string_view name) {
        Node gate = wire(name);
        if (!std::exchange(awaited[gate], std::nullopt))
            line.error(excerpt(name) + " is defined twice");
        return gate;
    }

    void close_bracket() {
        if (!accept(')'))
            expected("`)`");
    }

    void read_gate(Node gate) {
        struct Kind {
            std::string_view name;
            Logic logic;
            bool inverts;
            // Any number above 0, if negative.
            int inputs;
        };
        static constexpr Kind kinds[] = {
            {"and", Logic::all, false, -1}, {"nand", Logic::all, true, -1},
            {"or", Logic::any, false, -1},  {"nor", Logic::any, true, -1},
            {"xor", Logic::odd, false, -1}, {"xnor", Logic::odd, true, -1},
            {"buf", Logic::all, false, 1},  {"buff", Logic::all, false, 1},
            {"not", Logic::all, true, 1},   {"dff", Logic::all, false, 1},
            {"gnd", Logic::any, false, 0},  {"vdd", Logic::any, true, 0}};
        std::string_view written = word();
        std::string name = lower_case(written);
        const Kind* kind = std::find_if(std::begin(kinds), std::end(kinds),
                                        [&](const Kind& kind) { return kind.name == name; });
        if (kind == std::end(kinds))
            line.error("unknown gate " + excerpt(written) +
                       "; there are AND, NAND, OR, NOR, XOR, XNOR, NOT, BUF, DFF, GND and VDD");
        std::vector<Node> inputs;
        if (kind->inputs != 0) {
            if (!accept('('))
                expected("`(`");
            do
                inputs.push_back(wire(word()));
            while (kind->inputs < 0 && accept(','));
            close_bracket();
        }
        if (name == "dff") {
            net.inputs.push_back(gate);
            net.outputs.push_back(inputs[0]);
        } else {
            net.gates[gate] = {kind->logic, kind->inverts, std::move(inputs)};
        }
    }

    void read_line() {
        std::string_view first = word();
        std::string keyword = lower_case(first);
        if (accept('=')) {
            read_gate(define(first));
        } else if ((keyword == "input" || keyword == "output") && accept('(')) {
            if (keyword == "input")
                net.inputs.push_back(define(word()));
            else
                net.outputs.push_back(wire(word()));
            close_bracket();
        } else {
            line.expected("`INPUT(NAME)`, `OUTPUT(NAME)` or `NAME = GATE(INPUTS)`");
        }
        if (skip_spaces(); !rest.empty())
            expected("the end of the line");
    }

    explicit BenchReader(const Text& text) : line(text) {
        for (Scanner in = line; in.find_data('#'); read_line()) {
            line = in;
            rest = in.take_line();
            rest = rest.substr(0, rest.find('#'));
        }
        for (Node gate = 0; gate < net.gates.size(); gate++)
            if (awaited[gate])
                awaited[gate]->error("nothing drives " + excerpt(net.names[gate]));
        if (net.inputs.empty())
            fail(text.name + " has no line `INPUT(NAME)`");
    }

  public:
    static Netlist read(const std::string& path) { return BenchReader(Text(path)).net; }
};
