// Something for each of t4cc's techniques to do.

#include <stdio.h>
#include <string.h>
#include <t4.h>

#define NOINLINE __attribute__((noinline))

enum { N = 600 };

typedef unsigned long Word;

static Word a[N + 1], b[N + 1], counts[1024];
int n = N;

NOINLINE static Word mix(Word x) {
    x = (x ^ x >> 13) * 0x2545f4914f6cdd1d;
    return x ^ x >> 29;
}

NOINLINE static void fill(Word* to, int count) {
    for (int i = 0; i < count; i++)
        to[i] = 1 + mix(i) % 1000;
}

NOINLINE static void scale(Word* to, int count) {
    for (int i = 0; i < count; i++)
        to[i] *= 3;
}

void (*volatile action)(Word*, int) = scale;

NOINLINE static Word sum_halves(const Word* first, int count) {
    if (count == 1)
        return mix(*first);
    return 3 * sum_halves(first, count / 2) ^ sum_halves(first + count / 2, count - count / 2);
}

NOINLINE static void spread(Word* parts, Word seed) {
    for (int i = 0; i < 4; i++)
        parts[i] = seed >> i;
}

struct Best {
    Word value, place;
};

struct Best* volatile elsewhere;

Word* volatile marked = b;

// Cold, so that LLVM leaves it a call.
__attribute__((cold)) static void show(const struct Best* best, const char* name) {
    printf("%s: %lu %d\n", name, best->value, best == elsewhere);
    printf("%s at %lu\n", name, best->place);
    for (int i = 0; i < n; i += 200)
        printf("%d\n", a[i] == best->value);
}

int main(int argc, char** argv) {
    (void)argv;
    int count = N * argc;
    fill(a, count);
    action(a, count);
    memcpy(b, a, sizeof a);
    Word sum = 0;
    for (int i = 0; a[i] != 0; i++)
        b[i] += mix(a[i]);
    for (int i = 0; i < count; i++) {
        Word parts[4];
        spread(parts, b[i]);
        sum += parts[i % 4];
    }
    for (int i = 0; i < count; i++)
        counts[a[i] % 1024] += i;
    struct Best best = {0, 0};
    Word* marks = marked;
    for (int i = 0; i < count; i++)
        if (mix(a[i]) > best.value)
            best = (struct Best){mix(a[i]), i}, marks[i] = 1;
    show(&best, "best");
    Word least = -1, place = 0;
    for (int i = 0; i < count; i++)
        if (mix(b[i]) < least)
            least = mix(b[i]), place = i;
    printf("%lu\n", place);
    T4_SERIAL_LOOP
    for (int i = 0; i < count; i++)
        b[i] = mix(b[i]);
    for (int round = 0; round < 4 * argc; round++)
        printf("%lx\n", sum_halves(b + round, count - 4));
    printf("%lx %lx\n", sum, sum_halves(counts, 64));
    show(&best, "still");
}
