// Programs that are deeper or wider than any queue.

#include <swarm.h>

#include "check.h"

static uint64_t total;

static uint64_t descend(uint64_t depth) {
    volatile uint64_t frame[8] = {depth};
    return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

static void recurse(uint64_t ts) { total += descend(50000 + ts); }

static void deep_recursion(void) {
    swarm_enqueue(recurse, 0, 0, SWARM_NOHASH);
    swarm_enqueue(recurse, 1, 1, SWARM_NOHASH);
    swarm_run();
    CHECK(total == 50001ull * 50001);
}

// Runs on the way out, after everything beneath it.
static void ascend(uint64_t ts, uint64_t below) {
    CHECK(ts == 1 && total == below);
    total++;
}

static void nest(uint64_t ts, uint64_t left) {
    if (left == 0)
        return;
    swarm_deepen();
    swarm_enqueue(nest, ts, 0, SWARM_NOHINT, left - 1);
    swarm_enqueue(ascend, 1, 0, 0, left - 1);
}

static void nested_domains(void) {
    swarm_enqueue(nest, 0, 0, 0, 100000);
    swarm_run();
    CHECK(total == 100000);
}

static void add(uint64_t ts) { total += ts; }

static void spawn_million(uint64_t ts) {
    for (uint64_t i = 1000000; i > 0; i--)
        swarm_enqueue(add, ts + i, i, 0);
}

static void million_children(void) {
    swarm_enqueue(spawn_million, 0, 0, 0);
    swarm_run();
    CHECK(total == 500000500000);
}

int main(int argc, char** argv) {
    SCENARIO(deep_recursion);
    SCENARIO(nested_domains);
    SCENARIO(million_children);
    return NO_SUCH_SCENARIO;
}
