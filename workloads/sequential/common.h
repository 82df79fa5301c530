// What the sequential workloads share outside their kernels: arguments, inputs and checksums.
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../common/region.h"

#if __has_include(<t4.h>)
#include <t4.h>
#else
#define T4_TASK
#endif

// Every workload takes two sizes, then perhaps a seed.
typedef struct {
    int first, second;
    uint64_t seed;
} Arguments;

static inline int argument_up_to(const char* text, long most) {
    char* end;
    long value = strtol(text, &end, 10);
    if (*end != '\0' || value < 1 || value > most) {
        fprintf(stderr, "error: '%s' is not a whole number from 1 to %ld\n", text, most);
        exit(2);
    }
    return (int)value;
}

static inline Arguments read_arguments(int argc, char** argv, const char* names, long most_first) {
    if (argc != 3 && argc != 4) {
        fprintf(stderr, "error: the arguments are %s [SEED]\n", names);
        exit(2);
    }
    Arguments arguments;
    arguments.first = argument_up_to(argv[1], most_first);
    arguments.second = argument_up_to(argv[2], 1 << 20);
    arguments.seed = argc == 4 ? argument_up_to(argv[3], INT32_MAX) : 1;
    return arguments;
}

static inline void* allocate(size_t count, size_t size) {
    void* block = calloc(count, size);
    if (block == NULL) {
        fprintf(stderr, "error: out of memory; choose a smaller size\n");
        exit(2);
    }
    return block;
}

// The high half of Knuth's MMIX generator, which is the same under every C library.
static inline uint32_t random_bits(uint64_t* state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

static inline int random_below(uint64_t* state, int bound) {
    return (int)((uint64_t)random_bits(state) * (uint64_t)bound >> 32);
}

static inline double random_fraction(uint64_t* state) { return random_bits(state) / 4294967296.0; }

// Folds memory into `sum`, so that any changed bit shows. The data must have no padding.
static inline uint64_t checksum(uint64_t sum, const void* data, size_t bytes) {
    const unsigned char* next = (const unsigned char*)data;
    for (size_t i = 0; i < bytes; i++)
        sum = (sum ^ next[i]) * 0x100000001b3 + 1;
    return sum;
}

static inline void print_checksum(uint64_t sum) { printf("checksum: %016" PRIx64 "\n", sum); }
