/* shapes SHAPE COUNT: about COUNT tasks, whose work misspeculation does not change. */
#include <stdlib.h>
#include <string.h>
#include <swarm.h>

#define LINES 4096

typedef struct {
    _Alignas(64) volatile uint64_t value;
} Line;

static Line lines[LINES], slots[1024];
static void (*leaf)(uint64_t, uint64_t);
static uint64_t count;

static void work(uint64_t steps) {
    while (steps--)
        __asm__ volatile("");
}

static void plain(uint64_t ts, uint64_t index) {
    work(20);
    lines[index % LINES].value += ts;
}

static void lengthy(uint64_t ts, uint64_t index) {
    for (int line = 0; line < 16; line++)
        plain(ts, index * 16 + line);
}

static void stack(uint64_t ts, uint64_t index) {
    volatile uint64_t local[32];
    for (int word = 0; word < 32; word++)
        local[word] = ts;
    plain(local[index % 32], index);
}

static void slot(uint64_t ts, uint64_t index) {
    work(100 + index % 8);
    slots[swarm_tid()].value += ts;
}

static void contribute(uint64_t ts, uint64_t value) { slots[swarm_tile_id()].value += ts + value; }

/* A reduction, as t4cc makes one. */
static void tile(uint64_t ts, uint64_t index) {
    work(30 + index % 8);
    swarm_enqueue(contribute, ts, swarm_tile_id(), SWARM_NOHASH, index);
}

static void consume(uint64_t ts, volatile uint64_t* block) {
    plain(ts, block[0] + block[12]);
    free((void*)block);
}

static void allocate(uint64_t ts, uint64_t index) {
    volatile uint64_t *scratch = malloc(40), *block = malloc(100);
    scratch[4] = index;
    block[0] = scratch[4];
    free((void*)scratch);
    work(50);
    swarm_enqueue(consume, ts + 1, swarm_cache_line(block), SWARM_NOFLAGS, block);
}

static void leak(uint64_t ts, uint64_t index) { *(volatile uint64_t*)malloc(8) = ts + index; }

static void nest(uint64_t ts, uint64_t index) {
    swarm_deepen();
    for (uint64_t child = 0; child < 3; child++)
        swarm_enqueue(plain, 3 - child, 0, SWARM_NOHINT, index * 4 + child);
    swarm_undeepen();
    swarm_enqueue(plain, ts + 1, 0, SWARM_SAMEHINT, index * 4 + 3);
}

/* Children that run long after their parents, in a scattered order. */
static void distant(uint64_t ts, uint64_t index) {
    swarm_enqueue(plain, count + ts * 2654435761u % count, index, SWARM_NOFLAGS, index);
}

static void markers(uint64_t ts, uint64_t index) {
    if (index == count / 4)
        swarm_roi_end();
    if (index == count / 2)
        swarm_roi_begin();
    if (index == count * 7 / 8)
        swarm_discard_later_tasks();
    allocate(2 * ts, index);
}

static void spawn(uint64_t first, uint64_t end) {
    uint64_t step = (end - first + 7) / 8;
    for (uint64_t index = first; index < end; index += step) {
        if (step == 1)
            swarm_enqueue(leaf, index, index, SWARM_NOFLAGS, index);
        else
            swarm_enqueue(spawn, index, 0, SWARM_NOHINT, index + step < end ? index + step : end);
    }
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*leaf)(uint64_t, uint64_t);
    } shapes[] = {{"plain", plain}, {"lengthy", lengthy},   {"stack", stack},
                  {"slot", slot},   {"allocate", allocate}, {"leak", leak},
                  {"nest", nest},   {"distant", distant},   {"markers", markers},
                  {"tile", tile}};
    if (argc != 3)
        return 2;
    count = strtoull(argv[2], NULL, 10);
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
        if (strcmp(argv[1], shapes[shape].name) == 0)
            leaf = shapes[shape].leaf;

    swarm_roi_begin();
    if (leaf) {
        swarm_enqueue(spawn, 0, 0, SWARM_NOHINT, count);
    } else if (strcmp(argv[1], "roots") == 0) {
        for (uint64_t index = 0; index < count; index++)
            swarm_enqueue(plain, index, index, SWARM_NOFLAGS, index);
    } else if (strcmp(argv[1], "rounds") == 0) {
        for (uint64_t index = 0; index < count; index++) {
            plain(0, index);
            swarm_enqueue(plain, index, index, SWARM_NOFLAGS, index);
            swarm_run();
        }
    } else {
        return 2;
    }
    swarm_run();
    swarm_roi_end();
    return 0;
}
