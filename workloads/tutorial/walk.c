// Random walks on a line, for docs/getting-started.md. Each task takes one walker through one
// round, and the hints deal the walkers out evenly to the tiles.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <swarm.h>

enum { WALKERS = 128, ROUNDS = 16, STEPS = 200 };

struct walker {
    uint32_t seed;
    int32_t position;
};

static struct walker walkers[WALKERS];

static void walk(uint64_t round, uint64_t index) {
    struct walker* walker = &walkers[index];
    for (int step = 0; step < STEPS; step++) {
        walker->seed = walker->seed * 1664525 + 1013904223;
        walker->position += walker->seed >> 31 ? 1 : -1;
    }
    if (round + 1 < ROUNDS)
        swarm_enqueue(walk, round + 1, index, SWARM_NOHASH, index);
}

int main(void) {
    for (uint32_t index = 0; index < WALKERS; index++) {
        walkers[index].seed = index;
        swarm_enqueue(walk, 0, index, SWARM_NOHASH, index);
    }
    swarm_run();

    long distance = 0;
    for (int index = 0; index < WALKERS; index++)
        distance += abs(walkers[index].position);
    printf("mean distance %.2f\n", (double)distance / WALKERS);
}
