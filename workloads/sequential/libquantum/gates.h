// A quantum register, kept as the list of its basis states with nonzero amplitudes.
#pragma once

#include <stdint.h>

typedef struct {
    float real, imaginary;
    uint64_t bits;
} BasisState;

typedef struct {
    int size;
    BasisState* states;
} Register;

extern long gates_applied;

void gate_not(Register* reg, int target);
void gate_cnot(Register* reg, int control, int target);
void gate_toffoli(Register* reg, int control1, int control2, int target);
void gate_phase(Register* reg, int control, int target, float cosine, float sine);
