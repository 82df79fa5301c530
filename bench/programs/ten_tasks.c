// As little as a task program can do, to time the simulator's start.
#include <swarm.h>

static uint64_t counts[10][8];

static void count(uint64_t timestamp) { counts[timestamp][0]++; }

int main(void) {
    for (uint64_t timestamp = 0; timestamp < 10; timestamp++)
        swarm_enqueue(count, timestamp, timestamp, 0);
    swarm_run();
    return counts[9][0] != 1;
}
