// Long copies and fills, as trees of tasks that each write whole lines.

#include <string.h>
#include <swarm.h>

enum { LEAF_BYTES = 8 * SWARM_CACHE_LINE };

// A task's timestamp is the address at which it starts.
typedef void Piece(uint64_t to, uint64_t end, uint64_t from, uint64_t span);

static inline __attribute__((always_inline)) void divide(Piece* piece, uint64_t to, uint64_t end,
                                                         uint64_t from, uint64_t span) {
    for (uint64_t next; to < end; to = next) {
        next = (to | (span - 1)) + 1;
        swarm_enqueue(piece, to, to / SWARM_CACHE_LINE, SWARM_NOFLAGS, next < end ? next : end,
                      from, span / SWARM_MAX_CHILDREN);
    }
}

static void copy(uint64_t to, uint64_t end, uint64_t distance, uint64_t span) {
    if (span < LEAF_BYTES)
        memcpy((void*)to, (const void*)(to + distance), end - to);
    else
        divide(copy, to, end, distance, span);
}

static void fill(uint64_t to, uint64_t end, uint64_t byte, uint64_t span) {
    if (span < LEAF_BYTES)
        memset((void*)to, (int)byte, end - to);
    else
        divide(fill, to, end, byte, span);
}

// The range may straddle one more span than it would fill.
static uint64_t first_span(uint64_t bytes) {
    uint64_t span = LEAF_BYTES;
    while (bytes / (SWARM_MAX_CHILDREN - 1) >= span && span < UINT64_C(1) << 56)
        span *= SWARM_MAX_CHILDREN;
    return span;
}

// A length that runs off the end of memory must still fault.
static uint64_t end_of(uint64_t to, uint64_t bytes) {
    return to + bytes < to ? UINT64_MAX : to + bytes;
}

void __t4_copy(uint64_t to, uint64_t from, uint64_t bytes) {
    swarm_deepen();
    copy(to, end_of(to, bytes), from - to, first_span(bytes));
}

void __t4_fill(uint64_t to, uint64_t byte, uint64_t bytes) {
    swarm_deepen();
    fill(to, end_of(to, bytes), byte, first_span(bytes));
}
