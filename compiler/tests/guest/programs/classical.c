// Something for each of LLVM's classical passes to do.

#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum { N = 48 };

long a[N * N], b[N * N], c[N * N], grid[N][N], total;
int n = N;

NOINLINE static void unroll(long* to) {
    for (int i = 0; i < 6; i++)
        to[i] = to[i] * 3 + i;
}

NOINLINE static void unswitch(long* to, int count, int mode) {
    for (int i = 0; i < count; i++)
        if (mode)
            to[i] += i;
        else
            to[2 * i] = 7;
}

NOINLINE static void promote(int count) {
    for (int i = 0; i < count; i++)
        total += a[i];
}

NOINLINE static void idiom(long* to, int count) {
    for (int i = 0; i < count; i++)
        to[i] = 0;
}

NOINLINE static long redundancy(long* to, long x, long y, int mode) {
    if (mode)
        to[0] = x * y;
    else
        to[9] = to[3];
    return x * y;
}

NOINLINE static void carried_load(long* restrict to, const long* restrict from, int count) {
    for (int i = 1; i < count; i++)
        to[i] = from[i] + from[i - 1];
}

NOINLINE static void hoist(long* to, int count) {
    for (int i = 0; i < count; i++)
        if (to[i] & 1) {
            b[i] = 1;
            c[i] = to[i] * to[i] >> 3;
        } else {
            c[i + 1] ^= to[i] * to[i] >> 3;
            b[i + 2]++;
        }
}

NOINLINE static void interchange(void) {
    for (long i = 0; i < N; i++)
#pragma clang loop unroll(disable)
        for (long j = 0; j < N; j++)
            grid[j][i] += 5;
}

NOINLINE static void reload(int* to, int count) {
    for (int i = 0; i < count; i++) {
        if (a[i] % 7 == n)
            *to = N;
        c[i] += n;
    }
}

int* volatile bound = &n;

NOINLINE static void distribute(long* restrict x, long* restrict y, long* restrict z, long count) {
    for (long i = 0; i < count; i++) {
        x[i + 1] = x[i] * 3 % 1001 + x[i + 2];
        y[i] = z[i] * 5;
    }
}

NOINLINE static void fuse(void) {
    for (long i = 0; i < 1000; i++)
        b[i] += i;
    for (long i = 0; i < 1000; i++)
        c[i] ^= i;
}

static long mix(long x) {
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 7) * 31 % 1009 + (x & 5) * (x >> 3) + x % 13;
    return x;
}

NOINLINE static void modes(long* to, int count, int mode) {
    for (int i = 0; i < count; i++)
        for (int j = 0; j < n; j++)
            to[i * N + j] += mode ? j ^ to[i * N] : i;
}

static void steps(long* to, int count, int step) {
    for (int i = 0; i < count; i += step)
        to[i] = mix(to[i]);
}

int main(int argc, char** argv) {
    (void)argv;
    int count = N * argc;
    unroll(a);
    unswitch(a, count * 20, argc);
    promote(count * 20);
    idiom(c, count * 20);
    total += redundancy(b, total, count, argc);
    carried_load(b, a, count * 20);
    hoist(a, count * 20);
    interchange();
    reload(bound, count * 20);
    distribute(a, b, c, count * 20);
    fuse();
    steps(a, count, 2);
    steps(b, count, 3);
    modes(a, count, argc);
    for (int i = 0; i < N * N; i++)
        total = mix(total + a[i] + 3 * b[i] + 5 * c[i] + grid[i / N][i % N]);
    printf("%ld\n", mix(total));
}
