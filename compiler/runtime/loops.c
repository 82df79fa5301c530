// The spawners of loops whose iterations depend only on their numbers (src/passes/loops/tree.rs).
// A task's timestamp is the number of its first iteration. Spawners do none of the program's work,
// so an iteration that aborts takes no others with it.

#include <stdbool.h>
#include <string.h>
#include <swarm.h>

struct loop;

// What is known of a loop when it is compiled.
struct shape {
    void (*worker)(uint64_t first, uint64_t end, const struct loop* shared, void* invariants);
    uint64_t chunk; // A power of two. Each worker's iterations end at a multiple of it.
    // A loop that has many chunks for each core gets longer ones, up to this power of two.
    uint64_t longest_chunk;
    uint64_t expected_iterations; // By a profile.
    // Iteration i's hint is (hint_base + i * hint_stride) >> hint_shift.
    uint64_t hint_stride, hint_shift;
    uint64_t flags;
    uint64_t may_overshoot; // Whether an iteration may leave before the last.
    uint64_t copied_bytes;  // Unless zero, each worker gets a copy of the invariants.
};

// The compiler puts the loop's invariants after this, and the number of the exit taken before it.
struct loop {
    void* block_to_free; // Null if the loop's continuation frees it.
    const struct shape* shape;
    uint64_t hint_base;
};

// No simulation gets further, and the spawners' arithmetic cannot overflow below it.
#define MOST_ITERATIONS (UINT64_C(1) << 56)

enum { FAN_OUT = SWARM_MAX_CHILDREN, GROUP = 4, CHAINS_PER_CORE = 2, CHUNKS_PER_CORE = 8 };

// A root keeps one child back, to free the environment.
enum { ROOT_FAN_OUT = FAN_OUT - 1 };

static void release(uint64_t timestamp, void* block) {
    (void)timestamp;
    swarm_free(block);
}

void __t4_free_after_loop(const struct loop* loop) {
    if (loop->block_to_free != NULL)
        swarm_enqueue(release, UINT64_MAX - 1, 0, SWARM_NOHINT, loop->block_to_free);
}

// Leaving the loop aborts the spawners that overshot, and they do nothing when they run again.
static bool has_left(const struct loop* loop) {
    return loop->shape->may_overshoot && ((const uint64_t*)loop)[-1] != 0;
}

static uint64_t next_boundary(uint64_t at, uint64_t span, uint64_t end) {
    uint64_t next = (at | (span - 1)) + 1;
    return next < end ? next : end;
}

static uint64_t hint(uint64_t base, const struct shape* shape, uint64_t at) {
    return (base + at * shape->hint_stride) >> shape->hint_shift;
}

static uint64_t chunk_for(uint64_t iterations, const struct shape* shape) {
    uint64_t chunk = shape->chunk;
    while (chunk < shape->longest_chunk &&
           iterations >= 2 * chunk * CHUNKS_PER_CORE * swarm_num_threads())
        chunk *= 2;
    return chunk;
}

static __attribute__((noinline)) void spawn_with_copies(uint64_t at, uint64_t end, uint64_t chunk,
                                                        const struct loop* loop) {
    const struct shape* shape = loop->shape;
    for (uint64_t next; at < end; at = next) {
        next = next_boundary(at, chunk, end);
        void* copy = swarm_allocate(shape->copied_bytes, SWARM_CACHE_LINE);
        memcpy(copy, loop, shape->copied_bytes);
        swarm_enqueue(shape->worker, at, hint(loop->hint_base, shape, at), shape->flags, next, loop,
                      copy);
    }
}

static inline __attribute__((always_inline)) void
spawn_workers(uint64_t at, uint64_t end, uint64_t chunk, const struct loop* loop) {
    if (loop->shape->copied_bytes != 0) {
        spawn_with_copies(at, end, chunk, loop);
        return;
    }
    const struct shape shape = *loop->shape;
    const uint64_t base = loop->hint_base;
    for (uint64_t next = (at | (chunk - 1)) + 1; next < end; at = next, next += chunk)
        swarm_enqueue(shape.worker, at, hint(base, &shape, at), shape.flags, next, loop);
    swarm_enqueue(shape.worker, at, hint(base, &shape, at), shape.flags, end, loop);
}

// Gives each child `span` iterations.
static void balanced_spawner(uint64_t at, uint64_t end, uint64_t span, const struct loop* loop,
                             uint64_t chunk) {
    if (has_left(loop))
        return;
    if (span == chunk) {
        spawn_workers(at, end, chunk, loop);
        return;
    }
    for (uint64_t next; at < end; at = next) {
        next = next_boundary(at, span, end);
        swarm_enqueue(balanced_spawner, at, 0, SWARM_NOHINT, next, span / FAN_OUT, loop, chunk);
    }
}

static __attribute__((noinline)) void spawn_tall_tree(const struct loop* loop, uint64_t first,
                                                      uint64_t more) {
    uint64_t end = first + 1 + (more < MOST_ITERATIONS ? more : MOST_ITERATIONS);
    uint64_t chunk = chunk_for(end, loop->shape), span = chunk;
    while (end > ROOT_FAN_OUT * span)
        span *= FAN_OUT;
    balanced_spawner(first, end, span, loop, chunk);
}

// Runs iteration `first`, which is in the first chunk, and so many `more`.
void __t4_balanced_tree(const struct loop* loop, uint64_t first, uint64_t more) {
    swarm_deepen();
    __t4_free_after_loop(loop);
    // An inner loop is often this short, and is started as often as its parent iterates.
    uint64_t chunk = loop->shape->chunk;
    if (more / GROUP < chunk)
        spawn_workers(first, first + 1 + more, chunk, loop);
    else
        spawn_tall_tree(loop, first, more);
}

// Owns the group of chunks at `at`, and one in every `stride` iterations after it. The tree doubles
// in width until it can fill the machine.
static void progressive_spawner(uint64_t at, uint64_t stride, const struct loop* loop,
                                uint64_t chunk) {
    if (has_left(loop))
        return;
    uint64_t group = GROUP * chunk, start = at & -group;
    if (stride < CHAINS_PER_CORE * group * swarm_num_threads()) {
        swarm_enqueue(progressive_spawner, start + stride, 0, SWARM_NOHINT, 2 * stride, loop,
                      chunk);
        swarm_enqueue(progressive_spawner, start + 2 * stride, 0, SWARM_NOHINT, 2 * stride, loop,
                      chunk);
    } else {
        swarm_enqueue(progressive_spawner, start + stride, 0, SWARM_NOHINT, stride, loop, chunk);
    }
    spawn_workers(at, start + group, chunk, loop);
}

void __t4_progressive_tree(const struct loop* loop, uint64_t first) {
    swarm_deepen();
    uint64_t chunk = chunk_for(loop->shape->expected_iterations, loop->shape);
    progressive_spawner(first, GROUP * chunk, loop, chunk);
    __t4_free_after_loop(loop);
}
