// Stands in for the timed region's markers when a benchmark is not timing the simulated machine.
#pragma once

#ifdef __T4CC__

// The region is empty, so the whole program runs untimed.
#include_next <swarm.h>
static inline void bench_empty_region(void) {
    swarm_roi_begin();
    swarm_roi_end();
}
#define swarm_roi_begin bench_empty_region
#define swarm_roi_end() ((void)0)

#else

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double bench_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// The program ends at one marker or the other, and prints how long it spent between them.
__attribute__((weak)) double bench_region_start;

static inline void swarm_roi_begin(void) {
    if (getenv("BENCH_STOP_AT_BEGIN"))
        _Exit(0);
    bench_region_start = bench_seconds();
}

static inline void swarm_roi_end(void) {
    printf("\n%f\n", bench_seconds() - bench_region_start);
    exit(0);
}

#endif
