// Simulates a quantum circuit that adds a register in superposition into another, again and again,
// with the ripple-carry adder of Cuccaro, Draper, Kutin and Moulton.

#include <math.h>

#include "../common.h"
#include "gates.h"

static void majority(Register* reg, int carry, int sum, int addend) {
    gate_cnot(reg, addend, sum);
    gate_cnot(reg, addend, carry);
    gate_toffoli(reg, carry, sum, addend);
}

static void unmajority_and_add(Register* reg, int carry, int sum, int addend) {
    gate_not(reg, sum);
    gate_cnot(reg, carry, sum);
    gate_toffoli(reg, carry, sum, addend);
    gate_not(reg, sum);
    gate_cnot(reg, addend, carry);
    gate_cnot(reg, addend, sum);
}

// The addend has the first `width` qubits and the sum the next; then comes the carry.
static void add(Register* reg, int width) {
    for (int i = 0; i < width; i++)
        majority(reg, i == 0 ? 2 * width : i - 1, width + i, i);
    for (int i = width - 1; i >= 0; i--)
        unmajority_and_add(reg, i == 0 ? 2 * width : i - 1, width + i, i);
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "QUBITS ADDITIONS", 26);
    int width = arguments.first;
    Register reg = {1 << width, allocate(1 << width, sizeof(BasisState))};
    uint64_t start = random_below(&arguments.seed, reg.size);
    for (int i = 0; i < reg.size; i++)
        reg.states[i] = (BasisState){1 / sqrtf(reg.size), 0, start << width | i};

    swarm_roi_begin();
    for (int round = 0; round < arguments.second; round++) {
        add(&reg, width);
        gate_phase(&reg, round % width, width + round % width, 0.8f, 0.6f);
    }
    swarm_roi_end();

    for (int i = 0; i < reg.size; i++) {
        uint64_t sum = (start + (uint64_t)i * arguments.second) % reg.size;
        if (reg.states[i].bits != (sum << width | i)) {
            fprintf(stderr, "error: wrong sum in state %d\n", i);
            return 1;
        }
    }
    printf("gates: %ld\n", gates_applied);
    print_checksum(checksum(0, reg.states, reg.size * sizeof(BasisState)));
}
