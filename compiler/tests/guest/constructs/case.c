#include "case.h"

#include <inttypes.h>

Word a[N + 1], b[N + 1];
int zero, n;

static const char* chosen;

void choose_cases(int argc, char** argv) {
    chosen = argc > 1 ? argv[1] : NULL;
    zero = argc > 9;
    n = OPAQUE(N);
}

// Serial, so that a run's tasks are those of its cases.
T4_SERIAL NOINLINE bool begin_case(const char* name) {
    if (chosen != NULL && strcmp(chosen, name) != 0)
        return false;
    for (Word i = 0; i < N; i++) {
        a[i] = 1 + (i * i * 7919 + i * 31 + 5) % 997;
        b[i] = 1 + (i * i * i * 577 + 11) % 997;
    }
    a[N] = b[N] = 0;
    return true;
}

T4_SERIAL NOINLINE Word digest(const void* data, size_t bytes) {
    Word sum = 0;
    for (size_t i = 0; i < bytes; i++)
        sum = sum * 1000003 + ((const unsigned char*)data)[i];
    return sum;
}

T4_SERIAL NOINLINE void end_case(const char* name, Word result) {
    printf("%s: %" PRIx64 " %" PRIx64 "\n", name, result,
           digest(a, sizeof a) - digest(b, sizeof b));
}

NOINLINE Word pure_mix(Word x, Word y) { return (x ^ y >> 3) * 0x9e3779b97f4a7c15 + y; }

NOINLINE Word slow_mix(Word x) {
    for (Word rounds = 2 + x % 7; rounds > 0; rounds--)
        x = (x ^ x >> 13) * 0x2545f4914f6cdd1d;
    return x;
}

NOINLINE void bump(Word* place) { *place = *place * 3 + 1; }

NOINLINE void bump_all(Word* first, int count) {
    for (int i = 0; i < count; i++)
        first[i] = first[i] * 3 + i;
}
