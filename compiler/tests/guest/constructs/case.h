// A case is a function that works on the arrays `a` and `b` and returns a number. RUN prints its
// name, that number and a digest of the arrays. A program's argument picks one case.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <t4.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t Word;

enum { N = 96 };

// Filled anew for each case with numbers from 1 to 997, and then a zero.
extern Word a[N + 1], b[N + 1];

// The optimiser cannot know that this is 0, nor therefore that `n` is N.
extern int zero;
#define OPAQUE(value) ((value) + zero)
extern int n;

void choose_cases(int argc, char** argv);
bool begin_case(const char* name);
void end_case(const char* name, Word result);

Word digest(const void* data, size_t bytes);

// From a file of their own, so that only the linker sees what they do.
Word pure_mix(Word x, Word y);
Word slow_mix(Word x);
void bump(Word* place);
void bump_all(Word* first, int count);

#ifdef __cplusplus
}
#endif

#define NOINLINE __attribute__((noinline))
#define CASE(name) NOINLINE static Word name(void)
#define RUN(name) (begin_case(#name) ? end_case(#name, name()) : (void)0)
