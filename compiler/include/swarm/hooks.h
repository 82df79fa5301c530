/* The simulator hooks that existing Swarm programs call. */
#pragma once

#include <stdlib.h>
#include <swarm.h>

SWARM_IMPL_INLINE void zsim_roi_begin(void) { swarm_roi_begin(); }
SWARM_IMPL_INLINE void zsim_roi_end(void) { swarm_roi_end(); }
SWARM_IMPL_INLINE void zsim_heartbeat(void) { swarm_heartbeat(); }

/* Only the main thread runs outside tasks, so it has no one to wait for. */
SWARM_IMPL_INLINE void sim_barrier(void) {}

/* Whether the simulator is fast-forwarding: the clock is stopped. */
SWARM_IMPL_INLINE int sim_in_ff(void) { return !SWARM_IMPL_QUERY(Timed, 0, 0); }

/* A sampled program runs on to its end, so that is where the simulation ends too. */
SWARM_IMPL_INLINE void sim_register_end_handler(void (*handler)(void)) {
    if (atexit(handler) != 0)
        abort();
}

/* Capsules, and the untracked memory that they use. */
void sim_priv_call(void) SWARM_IMPL_NOT_MODELLED;
void sim_priv_ret(void) SWARM_IMPL_NOT_MODELLED;
void* sim_zero_cycle_untracked_malloc(size_t bytes) SWARM_IMPL_NOT_MODELLED;
