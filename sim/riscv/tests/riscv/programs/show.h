#pragma once

#include <errno.h>
#include <stdio.h>
#include <string.h>

// Prints an expression and its value, or its error if the value is -1.
#define SHOW(expression) show(#expression, (long)(expression))

static inline void show(const char* text, long value) {
    if (value == -1)
        printf("%s: %s\n", text, strerror(errno));
    else
        printf("%s = %ld\n", text, value);
}
