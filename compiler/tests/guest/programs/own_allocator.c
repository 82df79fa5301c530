// A program that brings its own malloc, which the C library must then use too.

#include "check.h"

static _Alignas(16) char arena[1 << 16];
static size_t used;

void* malloc(size_t bytes) {
    void* block = arena + used;
    used += (bytes + 15) / 16 * 16;
    return block;
}

void free(void* block) { (void)block; }

int main(void) {
    size_t before = used;
    // The optimiser may assume that strdup's result is in no other object, so it must not see it.
    char* volatile copy = strdup("copied");
    CHECK(copy == arena + before);
}
