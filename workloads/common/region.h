// The timed region's markers, which do nothing when an ordinary compiler builds the program.
#pragma once

#if __has_include(<swarm.h>)
#include <swarm.h>
#else
// They still stop the optimiser from merging repetitions of a kernel.
static inline void swarm_roi_begin(void) { __asm__ __volatile__("" ::: "memory"); }
static inline void swarm_roi_end(void) { __asm__ __volatile__("" ::: "memory"); }
#endif

#ifdef __cplusplus
// Runs reset() and then kernel(), `repeat` times, and times only the kernel.
template <typename Reset, typename Kernel>
void time_kernel(unsigned repeat, Reset reset, Kernel kernel) {
    for (unsigned run = 0; run < repeat; run++) {
        reset();
        swarm_roi_begin();
        kernel();
        swarm_roi_end();
    }
}
#endif
