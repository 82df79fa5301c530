/* Timestamped tasks for C99 and C++. docs/writing-tasks.md is the manual. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <swarm/impl/instructions.h>

/* Flags for swarm_enqueue, combined with `|`. */
#define SWARM_NOFLAGS 0
#define SWARM_NOHINT SWARM_ABI_FLAG_NOHINT
#define SWARM_SAMEHINT SWARM_ABI_FLAG_SAMEHINT
#define SWARM_NOHASH SWARM_ABI_FLAG_NOHASH
#define SWARM_PRODUCER SWARM_ABI_FLAG_PRODUCER
#define SWARM_MAYSPEC SWARM_ABI_FLAG_MAYSPEC
#define SWARM_CANTSPEC SWARM_ABI_FLAG_CANTSPEC
#define SWARM_NONSERIALHINT SWARM_ABI_FLAG_NONSERIALHINT
#define SWARM_PARENTDOMAIN SWARM_ABI_FLAG_PARENTDOMAIN
#define SWARM_SAMETASK SWARM_ABI_FLAG_SAMETASK
enum {
    SWARM_NOTIMESTAMP SWARM_IMPL_NOT_MODELLED = SWARM_ABI_FLAG_NOTIMESTAMP,
    SWARM_RUNONABORT SWARM_IMPL_NOT_MODELLED = SWARM_ABI_FLAG_RUNONABORT
};

/* swarm_enqueue(function, timestamp, hint, flags, arguments...) creates the task
 * function(timestamp, arguments...). Each of up to five arguments is an integer or a pointer, and
 * travels as a uint64_t. */
#define swarm_enqueue(...)                                                                         \
    swarm_impl_enqueue(                                                                            \
        SWARM_IMPL_ENQUEUE_COUNT(__VA_ARGS__, SWARM_IMPL_TOO_MANY, 5, 4, 3, 2, 1, 0, ),            \
        SWARM_IMPL_ENQUEUE_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, ))

/* The hint for a task that works on `address`. */
SWARM_IMPL_INLINE uint64_t swarm_cache_line(const volatile void* address) {
    return (uintptr_t)address / SWARM_CACHE_LINE;
}

/* Runs the enqueued tasks, and returns when none is left. Not for use in a task. */
SWARM_IMPL_INLINE void swarm_run(void) {
    SWARM_IMPL_NOTE(RUNS_TASKS);
    SWARM_IMPL_SERVICE(Run, 0, 0);
}

/* Start and stop the clock, in serial code or in a task. Regions add up. */
SWARM_IMPL_INLINE void swarm_roi_begin(void) {
    SWARM_IMPL_NOTE(HAS_REGION_MARKERS);
    SWARM_IMPL_SERVICE(RegionBegin, 0, 0);
}
SWARM_IMPL_INLINE void swarm_roi_end(void) {
    SWARM_IMPL_NOTE(HAS_REGION_MARKERS);
    SWARM_IMPL_SERVICE(RegionEnd, 0, 0);
}

/* Ends the running task from any depth of calls, without unwinding them. */
SWARM_IMPL_INLINE __attribute__((__noreturn__)) void swarm_finish(void) {
    SWARM_IMPL_SERVICE(Finish, 0, 0);
    __builtin_trap();
}

/* Sends this task's later enqueues to a new subdomain, which runs as one with the task. Children
 * with timestamps above `max_timestamp` stay in the task's own domain. */
SWARM_IMPL_INLINE void swarm_deepen_up_to(uint64_t max_timestamp) {
    SWARM_IMPL_SERVICE(Deepen, max_timestamp, 0);
}
SWARM_IMPL_INLINE void swarm_deepen(void) { swarm_deepen_up_to(UINT64_MAX); }

/* Sends later enqueues to the task's own domain again. */
SWARM_IMPL_INLINE void swarm_undeepen(void) { SWARM_IMPL_SERVICE(Undeepen, 0, 0); }

/* Returns only once this task can no longer abort. */
SWARM_IMPL_INLINE void swarm_serialize(void) { SWARM_IMPL_SERVICE(Serialize, 0, 0); }

/* Serialises, then drops every other task that has not committed. */
SWARM_IMPL_INLINE void swarm_discard_later_tasks(void) {
    SWARM_IMPL_SERVICE(DiscardLaterTasks, 0, 0);
}

/* Counts one unit of progress, if this task commits. */
SWARM_IMPL_INLINE void swarm_heartbeat(void) { SWARM_IMPL_SERVICE(Heartbeat, 0, 0); }

/* This task's timestamp: 0 while deepened, and UINT64_MAX outside tasks. */
SWARM_IMPL_INLINE uint64_t swarm_timestamp(void) { return SWARM_IMPL_QUERY(Timestamp, 0, 0); }

/* The timestamp of the task that created the target domain; UINT64_MAX in the root domain. */
SWARM_IMPL_INLINE uint64_t swarm_super_timestamp(void) {
    return SWARM_IMPL_QUERY(SuperTimestamp, 0, 0);
}

SWARM_IMPL_INLINE uint32_t swarm_tid(void) { return SWARM_IMPL_QUERY(ThreadId, 0, 0); }
SWARM_IMPL_INLINE uint32_t swarm_num_threads(void) { return SWARM_IMPL_QUERY(ThreadCount, 0, 0); }
SWARM_IMPL_INLINE uint32_t swarm_tile_id(void) { return SWARM_IMPL_QUERY(TileId, 0, 0); }
SWARM_IMPL_INLINE uint32_t swarm_num_tiles(void) { return SWARM_IMPL_QUERY(TileCount, 0, 0); }

/* The instructions beneath malloc: zeroed memory, or null. `alignment` is a power of two, or 0. */
SWARM_IMPL_INLINE void* swarm_allocate(size_t bytes, size_t alignment) {
    return (void*)SWARM_IMPL_QUERY(Allocate, bytes, alignment);
}
SWARM_IMPL_INLINE void swarm_free(void* block) { SWARM_IMPL_SERVICE(Free, block, 0); }
SWARM_IMPL_INLINE size_t swarm_block_size(void* block) {
    return SWARM_IMPL_QUERY(BlockSize, block, 0);
}

/* Prints a line of up to 1,023 bytes to standard output at once, even from a task that will abort.
 * It bypasses stdout's buffer. */
static __inline__ __attribute__((__unused__, __format__(__printf__, 1, 0))) void
swarm_vinfo(const char* format, va_list arguments) {
    char line[1024];
    int wanted = vsnprintf(line, sizeof line, format, arguments);
    size_t length = wanted < 0 ? 0 : (size_t)wanted;
    if (length >= sizeof line)
        length = sizeof line - 1;
    line[length] = '\n';
    SWARM_IMPL_SERVICE(Print, &line[0], length + 1);
}
static __inline__ __attribute__((__unused__, __format__(__printf__, 1, 2))) void
swarm_info(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    swarm_vinfo(format, arguments);
    va_end(arguments);
}
