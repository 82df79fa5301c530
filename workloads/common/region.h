// The timed region's markers, which do nothing when an ordinary compiler builds the program.
#pragma once

#if __has_include(<swarm.h>)
#include <swarm.h>
#else
// They still stop the optimiser from merging repetitions of a kernel.
inline void swarm_roi_begin() { __asm__ __volatile__("" ::: "memory"); }
inline void swarm_roi_end() { __asm__ __volatile__("" ::: "memory"); }
#endif
