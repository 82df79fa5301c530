// The malloc family. It is built with -fno-builtin, so that every call is really made.

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <swarm.h>

#include "check.h"

static int is_aligned(void* block, size_t alignment) {
    return block != NULL && (uintptr_t)block % alignment == 0;
}

static int fails_with(void* block, int error) {
    int found = errno;
    errno = 0;
    return block == NULL && found == error;
}

int main(void) {
    errno = 0;
    for (size_t bytes = 1; bytes < 100000; bytes *= 3) {
        for (int round = 0; round < 2; round++) {
            char* block = malloc(bytes);
            CHECK(is_aligned(block, 16) && swarm_block_size(block) >= bytes);
            CHECK(malloc_usable_size(block) == swarm_block_size(block));
            CHECK(block[0] == 0 && memcmp(block, block + 1, bytes - 1) == 0);
            memset(block, 1, bytes);
            free(block);
        }
    }

    unsigned char* grown = NULL;
    for (size_t bytes = 1; bytes <= 20000; bytes++) {
        grown = realloc(grown, bytes);
        grown[bytes - 1] = (unsigned char)bytes;
    }
    grown = realloc(grown, 3000);
    for (size_t bytes = 1; bytes <= 3000; bytes++)
        CHECK(grown[bytes - 1] == (unsigned char)bytes);

    void* block = NULL;
    CHECK(posix_memalign(&block, 512, 10) == 0 && is_aligned(block, 512));
    CHECK(is_aligned(aligned_alloc(1 << 16, 1), 1 << 16) && is_aligned(memalign(256, 1), 256));
    CHECK(is_aligned(valloc(1), 4096) && malloc_usable_size(pvalloc(4097)) >= 8192);
    CHECK(malloc(0) != NULL && realloc(block, 0) == NULL && malloc_usable_size(NULL) == 0);
    free(NULL);
    // Using these must not bring in glibc's allocator.
    CHECK(mallopt(M_ARENA_MAX, 1) == 1 && malloc_trim(0) == 0 && mallinfo2().arena == 0);
    CHECK(swarm_block_size(strdup("inside the C library")) > 20);
    CHECK(errno == 0);

    volatile size_t odd = 24, most = SIZE_MAX;
    CHECK(fails_with(malloc(most), ENOMEM) && fails_with(pvalloc(most), ENOMEM));
    CHECK(fails_with(calloc(most / 2 + 2, 2), ENOMEM));
    CHECK(fails_with(realloc(grown, most), ENOMEM) && grown[0] == 1);
    CHECK(fails_with(aligned_alloc(odd, 8), EINVAL));
    CHECK(posix_memalign(&block, odd, 8) == EINVAL && posix_memalign(&block, 64, most) == ENOMEM);
    CHECK(errno == 0);
}
