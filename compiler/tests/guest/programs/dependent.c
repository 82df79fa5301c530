// Loops whose iterations depend on one another through memory. A comment at the end of a line is
// part of what the report must say of it.

#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum { N = 4000 };

struct Stream {
    long* position;
    long items[N];
};

long a[N + 500], counts[256];
struct Stream streams[2];
int n = N;

NOINLINE static void put(struct Stream* stream, long item) {
    stream->items[(*stream->position)++ % N] = item;
}

NOINLINE static void smear(long* first, int count) {
    for (int i = 0; i < count; i++)
        first[i] = first[i] * 3 + 1;
}

NOINLINE static void refill(int count) {
    for (int i = 0; i < count; i++) // balanced tree
        a[i] ^= i;
}

int main(int argc, char** argv) {
    (void)argv;
    int count = n * argc;
    long position = 0;
    struct Stream* stream = &streams[argc];
    stream->position = &position;
    for (int i = 0; i < count; i++) // balanced tree
        a[i] = i * i % 1009;
    for (int i = 0; i < count; i++) // the same memory
        a[i] = a[i + 1] * 5 % 1009;
    for (int i = 0; i < count; i++) // the same memory
        a[i + 100] += a[i];
    for (int i = 0; i < count; i++) // the same memory
        counts[(unsigned char)a[i]]++;
    for (int i = 0; i < count; i++) // the same memory
        smear(a + i, 8 * argc);
    for (int i = 0; i < count; i++) { // the same memory
        put(stream, a[i]);
        if (position % 1000 == 0)
            refill(count); // main thread
    }
    printf("%ld %ld %ld\n", a[77], counts[7], stream->items[9]);
}
