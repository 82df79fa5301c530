// The malloc family, on the machine's allocator: blocks arrive zeroed, an abort takes them back,
// and a free waits for commit. Nothing here touches shared memory, so tasks never conflict in it.
//
// Every name that glibc's malloc.o defines for programs is here, or the linker would add that file
// and mix two heaps. All are weak, so that a program may bring its own allocator.

#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <swarm.h>
#include <unistd.h>

#define REPLACEABLE __attribute__((weak))

static void* failure(int error) {
    errno = error;
    return NULL;
}

static void* allocate(size_t bytes, size_t alignment) {
    void* block = swarm_allocate(bytes, alignment);
    return __builtin_expect(block != NULL, 1) ? block : failure(ENOMEM);
}

static bool is_power_of_two(size_t value) { return value != 0 && (value & (value - 1)) == 0; }

REPLACEABLE void* malloc(size_t bytes) { return allocate(bytes, 0); }

REPLACEABLE void free(void* block) { swarm_free(block); }

REPLACEABLE void* calloc(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? failure(ENOMEM) : allocate(bytes, 0);
}

REPLACEABLE void* realloc(void* block, size_t bytes) {
    if (block == NULL)
        return allocate(bytes, 0);
    if (bytes == 0) {
        swarm_free(block);
        return NULL;
    }
    size_t usable = swarm_block_size(block);
    if (bytes <= usable && bytes >= usable / 2)
        return block;
    // Growing by at least half keeps a loop of small extensions linear.
    size_t roomy = usable + usable / 2;
    void* moved = bytes > usable && bytes < roomy ? swarm_allocate(roomy, 0) : NULL;
    if (moved == NULL)
        moved = allocate(bytes, 0);
    if (moved != NULL) {
        memcpy(moved, block, bytes < usable ? bytes : usable);
        swarm_free(block);
    }
    return moved;
}

REPLACEABLE void* aligned_alloc(size_t alignment, size_t bytes) {
    return is_power_of_two(alignment) ? allocate(bytes, alignment) : failure(EINVAL);
}

// Like glibc's, it rounds the alignment up to a power of two.
REPLACEABLE void* memalign(size_t alignment, size_t bytes) {
    if (alignment > SIZE_MAX / 2 + 1)
        return failure(EINVAL);
    size_t rounded = 1;
    while (rounded < alignment)
        rounded *= 2;
    return allocate(bytes, rounded);
}

REPLACEABLE int posix_memalign(void** result, size_t alignment, size_t bytes) {
    if (!is_power_of_two(alignment) || alignment < sizeof(void*))
        return EINVAL;
    void* block = swarm_allocate(bytes, alignment);
    if (block == NULL)
        return ENOMEM;
    *result = block;
    return 0;
}

REPLACEABLE void* valloc(size_t bytes) { return allocate(bytes, (size_t)getpagesize()); }

REPLACEABLE void* pvalloc(size_t bytes) {
    size_t page = (size_t)getpagesize(), padded;
    if (__builtin_add_overflow(bytes, page - 1, &padded))
        return failure(ENOMEM);
    return allocate(padded & -page, page);
}

REPLACEABLE size_t malloc_usable_size(void* block) { return swarm_block_size(block); }

// The machine's allocator has nothing to tune, trim or report.

REPLACEABLE int mallopt(int parameter, int value) {
    (void)parameter, (void)value;
    return 1;
}

REPLACEABLE int malloc_trim(size_t pad) {
    (void)pad;
    return 0;
}

REPLACEABLE struct mallinfo mallinfo(void) { return (struct mallinfo){0}; }

REPLACEABLE struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }

REPLACEABLE void malloc_stats(void) {}

REPLACEABLE int malloc_info(int options, FILE* stream) {
    (void)options, (void)stream;
    errno = ENOSYS;
    return -1;
}
