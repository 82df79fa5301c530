// Lists that iterations append to in buckets of their own, which are joined after the loop
// (src/passes/lists.rs). Everything is counted in 32-bit words, of which an item has one or two.

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <swarm.h>

typedef uint32_t __attribute__((may_alias)) Word;

enum {
    LINE_WORDS = SWARM_CACHE_LINE / sizeof(Word),
    NEAR_WORDS = 12,
    FIRST_FAR_WORDS = 32,
    MOST_GROUPS = SWARM_MAX_CHILDREN * SWARM_MAX_CHILDREN,
};

// One line. The words that do not fit are in `far`, whose capacity is a power of two.
struct bucket {
    uint64_t count;
    Word* far;
    Word near[NEAR_WORDS];
};

static __attribute__((noinline)) void append_far(struct bucket* bucket, uint64_t item,
                                                 uint64_t words) {
    uint64_t used = bucket->count - NEAR_WORDS;
    if (used == 0 || (used >= FIRST_FAR_WORDS && (used & (used - 1)) == 0)) {
        Word* larger = swarm_allocate((used == 0 ? FIRST_FAR_WORDS : 2 * used) * sizeof(Word), 0);
        if (used != 0) {
            memcpy(larger, bucket->far, used * sizeof(Word));
            swarm_free(bucket->far);
        }
        bucket->far = larger;
    }
    bucket->far[used] = (Word)item;
    if (words == 2)
        bucket->far[used + 1] = item >> 32;
    bucket->count += words;
}

static inline void append(struct bucket* bucket, uint64_t item, uint64_t words) {
    uint64_t count = bucket->count;
    if (count >= NEAR_WORDS) {
        append_far(bucket, item, words);
        return;
    }
    bucket->near[count] = (Word)item;
    if (words == 2)
        bucket->near[count + 1] = item >> 32;
    bucket->count = count + words;
}

void __t4_append4(struct bucket* bucket, uint64_t item) { append(bucket, item, 1); }
void __t4_append8(struct bucket* bucket, uint64_t item) { append(bucket, item, 2); }

static inline uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

// Fills `to` up to `end` with the words from `bucket` on, leaving out the first `skipped`.
static void copy_out(const struct bucket* bucket, uint64_t skipped, Word* to, const Word* end) {
    for (; to < end; bucket++) {
        uint64_t count = bucket->count;
        if (skipped >= count) {
            skipped -= count;
            continue;
        }
        uint64_t at = skipped, stop = least(count, skipped + (end - to));
        for (uint64_t near = least(stop, NEAR_WORDS); at < near; at++)
            *to++ = bucket->near[at];
        for (; at < stop; at++)
            *to++ = bucket->far[at - NEAR_WORDS];
        skipped = 0;
    }
}

static void free_far(const struct bucket* bucket, const struct bucket* end) {
    for (; bucket < end; bucket++)
        if (bucket->count > NEAR_WORDS)
            swarm_free(bucket->far);
}

// Moves the items of buckets 0 to `last` to `to`, frees the buckets, and returns the items' bytes.
uint64_t __t4_gather(struct bucket* buckets, uint64_t last, Word* to) {
    uint64_t words = 0;
    for (uint64_t i = 0; i <= last; i++)
        words += buckets[i].count;
    copy_out(buckets, 0, to, to + words);
    free_far(buckets, buckets + last + 1);
    swarm_free(buckets);
    return words * sizeof(Word);
}

// In tasks, groups of buckets are counted, then copied, then freed. These are the timestamps.
enum { COUNTING, COPYING, FREEING, FINISHING };

// As src/passes/frame.rs lays it out.
struct result {
    uint64_t has_arrived, bytes;
};

struct gathering {
    struct bucket* buckets;
    uint64_t bucket_count, group_size, groups;
    Word* to;
    struct result* result;
    // Only the tasks on one tile write the rest.
    _Alignas(SWARM_CACHE_LINE) uint64_t counted;
    // Each group's words, and then the words before it.
    uint64_t starts[MOST_GROUPS + 1];
};

typedef void Step(uint64_t timestamp, struct gathering* all, uint64_t group);

static struct bucket* group_start(const struct gathering* all, uint64_t group) {
    return all->buckets + least(group * all->group_size, all->bucket_count);
}

// A group's steps run on one tile, which then has its buckets.
static void spawn_steps(uint64_t timestamp, struct gathering* all, Step* step, uint64_t group) {
    for (uint64_t end = least(group + SWARM_MAX_CHILDREN, all->groups); group < end; group++)
        swarm_enqueue(step, timestamp, group, SWARM_NOHASH | SWARM_NONSERIALHINT, all, group);
}

static void spawn_all(uint64_t timestamp, struct gathering* all, Step* step) {
    if (all->groups <= SWARM_MAX_CHILDREN) {
        spawn_steps(timestamp, all, step, 0);
        return;
    }
    for (uint64_t group = 0; group < all->groups; group += SWARM_MAX_CHILDREN)
        swarm_enqueue(spawn_steps, timestamp, 0, SWARM_NOHINT, all, step, group);
}

// Each line of the list is written by one task: that of the group which holds its first word.
static uint64_t first_word(const struct gathering* all, uint64_t group) {
    uint64_t start = all->starts[group], phase = (uintptr_t)all->to / sizeof(Word);
    return start == 0 ? 0 : least(start + -(phase + start) % LINE_WORDS, all->starts[all->groups]);
}

static void copy_group(uint64_t timestamp, struct gathering* all, uint64_t group) {
    (void)timestamp;
    uint64_t first = first_word(all, group), end = first_word(all, group + 1);
    for (; first < end; group++) {
        uint64_t stop = least(all->starts[group + 1], end);
        if (first < stop) {
            copy_out(group_start(all, group), first - all->starts[group], all->to + first,
                     all->to + stop);
            first = stop;
        }
    }
}

static void free_group(uint64_t timestamp, struct gathering* all, uint64_t group) {
    (void)timestamp;
    free_far(group_start(all, group), group_start(all, group + 1));
}

// The last count to arrive starts the copying.
static void add_count(uint64_t timestamp, struct gathering* all, uint64_t group, uint64_t words) {
    (void)timestamp;
    all->starts[group] = words;
    if (++all->counted < all->groups)
        return;
    uint64_t total = 0;
    for (group = 0; group <= all->groups; group++) {
        words = all->starts[group];
        all->starts[group] = total;
        total += words;
    }
    spawn_all(COPYING, all, copy_group);
    if (all->result != NULL)
        *all->result = (struct result){true, total * sizeof(Word)};
}

static void count_group(uint64_t timestamp, struct gathering* all, uint64_t group) {
    uint64_t words = 0;
    bool has_far = false;
    const struct bucket* end = group_start(all, group + 1);
    for (const struct bucket* bucket = group_start(all, group); bucket < end; bucket++) {
        words += bucket->count;
        has_far |= bucket->count > NEAR_WORDS;
    }
    swarm_enqueue(add_count, timestamp, (uintptr_t)all, SWARM_NOFLAGS, all, group, words);
    if (has_far)
        swarm_enqueue(free_group, FREEING, 0, SWARM_SAMEHINT, all, group);
}

static void start_counting(uint64_t timestamp, struct gathering* all) {
    spawn_all(timestamp, all, count_group);
}

static void finish(uint64_t timestamp, struct gathering* all, struct bucket* buckets) {
    (void)timestamp;
    swarm_free(buckets);
    swarm_free(all);
}

void __t4_gather_in_tasks(struct bucket* buckets, uint64_t last, Word* to, struct result* result) {
    // A count takes about half as long to add as a bucket does to fetch.
    uint64_t size = 1;
    while (2 * size * size <= last || size * MOST_GROUPS <= last)
        size *= 2;
    struct gathering* all = swarm_allocate(sizeof *all, SWARM_CACHE_LINE);
    all->buckets = buckets;
    all->bucket_count = last + 1;
    all->group_size = size;
    all->groups = last / size + 1;
    all->to = to;
    all->result = result;
    // Every append that came later would abort the counting.
    swarm_serialize();
    swarm_deepen();
    swarm_enqueue(start_counting, COUNTING, 0, SWARM_SAMEHINT, all);
    swarm_enqueue(finish, FINISHING, 0, SWARM_NOHINT, all, buckets);
}
