// Each test program holds several scenarios, and runs the one that its argument names.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__LINE__, #condition))

static inline void check_failed(int line, const char* condition) {
    fprintf(stderr, "line %d: %s is false\n", line, condition);
    exit(1);
}

#define SCENARIO(name)                                                                             \
    if (argc > 1 && strcmp(argv[1], #name) == 0)                                                   \
    return name(), 0

#define NO_SUCH_SCENARIO 99

// Takes long enough for the tasks after this one to run first.
static inline void dawdle(void) {
    for (int i = 0; i < 5000; i++)
        __asm__ __volatile__("" ::: "memory");
}
