#include "gates.h"

long gates_applied;

static uint64_t bit(int position) { return (uint64_t)1 << position; }

void gate_not(Register* reg, int target) {
    for (int i = 0; i < reg->size; i++)
        reg->states[i].bits ^= bit(target);
    gates_applied++;
}

void gate_cnot(Register* reg, int control, int target) {
    for (int i = 0; i < reg->size; i++)
        if (reg->states[i].bits & bit(control))
            reg->states[i].bits ^= bit(target);
    gates_applied++;
}

void gate_toffoli(Register* reg, int control1, int control2, int target) {
    for (int i = 0; i < reg->size; i++)
        if ((reg->states[i].bits & bit(control1)) && (reg->states[i].bits & bit(control2)))
            reg->states[i].bits ^= bit(target);
    gates_applied++;
}

void gate_phase(Register* reg, int control, int target, float cosine, float sine) {
    for (int i = 0; i < reg->size; i++) {
        BasisState* state = &reg->states[i];
        if ((state->bits & bit(control)) && (state->bits & bit(target))) {
            float real = state->real * cosine - state->imaginary * sine;
            state->imaginary = state->real * sine + state->imaginary * cosine;
            state->real = real;
        }
    }
    gates_applied++;
}
