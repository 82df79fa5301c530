// <swarm.h>, from C99.

#include <swarm.h>

#include "check.h"

static uint64_t seen;
static char order[16];

static void take0(uint64_t ts) { seen += ts; }
static void take1(uint64_t ts, long a) { seen += ts + a; }
static void take2(uint64_t ts, int a, const long* b) { seen += ts + a + *b; }
static void take3(uint64_t ts, long a, long b, long c) { seen += ts + a + 2 * b + 3 * c; }
static void take4(uint64_t ts, long a, long b, long c, long d) { take3(ts + 4 * d, a, b, c); }
static void take5(uint64_t ts, long a, long b, long c, long d, long e) {
    take4(ts + 5 * e, a, b, c, d);
}

static void arguments(void) {
    static const long thousand = 1000;
    volatile int flags = SWARM_NOHINT | SWARM_PRODUCER;
    swarm_enqueue(take0, 1, 0, SWARM_NOFLAGS);
    swarm_enqueue(take1, 2, 7, SWARM_MAYSPEC, 10);
    swarm_enqueue(take2, 3, 7, SWARM_NONSERIALHINT, -100, &thousand);
    swarm_enqueue(take3, 4, 0, SWARM_CANTSPEC, 1, 10, 100);
    swarm_enqueue(take4, 5, 0, flags, 1, 10, 100, 1000);
    swarm_enqueue(take5, 6, 0, flags, 1, 10, 100, 1000, 10000);
    swarm_run();
    CHECK(seen == 21 + 10 + 900 + 321 + 4321 + 54321);
}

static void count_down(uint64_t ts, long left) {
    seen += swarm_timestamp() == ts;
    swarm_heartbeat();
    if (left > 1)
        swarm_enqueue(count_down, ts + 1, 0, SWARM_SAMETASK | SWARM_SAMEHINT, left - 1);
}

static void run_repeatedly(void) {
    for (uint64_t round = 0; round < 200; round++) {
        swarm_enqueue(count_down, 1000 - round, round, 0, 5);
        swarm_run();
        CHECK(seen == 5 * (round + 1));
        swarm_run();
    }
}

static void append(uint64_t ts, char letter) {
    (void)ts;
    order[strlen(order)] = letter;
}

static void inner(uint64_t ts) {
    CHECK(swarm_timestamp() == ts && swarm_super_timestamp() == 10);
    append(ts, 'b');
    swarm_enqueue(append, 13, 0, SWARM_PARENTDOMAIN, 'f');
}

static void outer(uint64_t ts) {
    CHECK(swarm_super_timestamp() == UINT64_MAX);
    swarm_deepen_up_to(12);
    CHECK(swarm_timestamp() == 0 && swarm_super_timestamp() == ts);
    swarm_enqueue(append, 12, 1, 0, 'c');
    swarm_enqueue(inner, 1, 2, 0);
    swarm_enqueue(append, 0, 3, 0, 'a');
    swarm_enqueue(append, 14, 4, 0, 'g');
    swarm_undeepen();
    swarm_enqueue(append, 12, 5, 0, 'e');
}

static void domains(void) {
    swarm_enqueue(outer, 10, 0, 0);
    swarm_enqueue(append, 11, 0, 0, 'd');
    swarm_run();
    CHECK(strcmp(order, "abcdefg") == 0);
}

static void locate(uint64_t ts) {
    CHECK(swarm_tile_id() == ts % swarm_num_tiles() && swarm_tid() / 4 == swarm_tile_id());
}

static void placement(void) {
    CHECK(swarm_timestamp() == UINT64_MAX);
    for (uint64_t tile = 0; tile < 40; tile++)
        swarm_enqueue(locate, tile, tile, SWARM_NOHASH);
    swarm_run();
    swarm_info("%u cores, %u tiles", swarm_num_threads(), swarm_num_tiles());
}

static void stop_at_fifty(uint64_t ts) {
    if (ts == 50) {
        dawdle();
        swarm_discard_later_tasks();
        swarm_finish();
    }
    seen++;
}

static void leave_early(void) {
    for (uint64_t ts = 0; ts < 2000; ts++)
        swarm_enqueue(stop_at_fifty, ts, ts, 0);
    swarm_run();
    CHECK(seen == 50);
}

int main(int argc, char** argv) {
    SCENARIO(arguments);
    SCENARIO(run_repeatedly);
    SCENARIO(domains);
    SCENARIO(placement);
    SCENARIO(leave_early);
    return NO_SUCH_SCENARIO;
}
