// Region markers inside tasks: of a thousand tasks, the clock runs for two stretches of 100.

#include <swarm.h>

#include "check.h"

static uint64_t hash;

static void step(uint64_t ts) {
    if (ts == 200 || ts == 600)
        swarm_roi_begin();
    hash = hash * 31 + ts;
    swarm_heartbeat();
    if (ts == 299 || ts == 699)
        swarm_roi_end();
}

int main(void) {
    uint64_t expected = 0;
    for (uint64_t ts = 0; ts < 1000; ts++) {
        swarm_enqueue(step, ts, ts, 0);
        expected = expected * 31 + ts;
    }
    swarm_run();
    CHECK(hash == expected);
}
