// Loops that are cut into pieces at cache lines, and reductions across the pieces.

#include "case.h"

enum { ROOM = 2048 };

static _Alignas(64) uint32_t cells[ROOM];

// Around the sizes of a piece: none, one, just short, exact, just over, and several.
static const int counts[] = {0, 1, 7, 15, 16, 17, 64, 65, 190};
enum { COUNTS = sizeof counts / sizeof *counts };

#define STRIDED(name, stride)                                                                      \
    NOINLINE static void name##_loop(uint32_t* base, int count) {                                  \
        for (int i = 0; i < count; i++)                                                            \
            base[i * (stride)] += 2 * i + 1;                                                       \
    }                                                                                              \
    CASE(name) {                                                                                   \
        for (int c = 0; c < COUNTS; c++)                                                           \
            name##_loop(cells + ROOM / 2 + OPAQUE(c * 5 % 16), counts[c + zero]);                  \
        return digest(cells, sizeof cells);                                                        \
    }

STRIDED(stride_up_1, 1)
STRIDED(stride_up_3, 3)
STRIDED(stride_up_4, 4)
STRIDED(stride_up_5, 5)
STRIDED(stride_down_1, -1)
STRIDED(stride_down_3, -3)
STRIDED(stride_down_4, -4)
STRIDED(stride_down_5, -5)

typedef struct __attribute__((packed)) {
    uint32_t low;
    uint8_t high;
} Five;

NOINLINE static void three_widths(uint16_t* two, Five* five, Word* eight, int count) {
    for (int i = 0; i < count; i++) {
        two[i] += i;
        five[i] = (Five){five[i].low + i, i};
        eight[i] += two[i];
    }
}

CASE(stores_of_three_widths) {
    static uint16_t twos[2 * N];
    static Five fives[2 * N];
    for (int c = 0; counts[c] < n - COUNTS; c++)
        three_widths(twos + c, fives + 3 * c, a + c, counts[c]);
    return digest(twos, sizeof twos) + digest(fives, sizeof fives);
}

CASE(base_not_aligned_to_its_elements) {
    typedef Word __attribute__((aligned(1), may_alias)) Unaligned;
    for (int shift = 1; shift < OPAQUE(8); shift += 3) {
        Unaligned* base = (Unaligned*)((char*)a + shift);
        for (int i = 0; i < n - 1; i++)
            base[i] += b[i];
    }
    return 0;
}

NOINLINE static Word store_and_sum(uint32_t* base, int count, Word sum) {
    for (int i = 0; i < count; i++) {
        base[i] = a[i % N] + i;
        sum += b[i % N];
    }
    return sum;
}

CASE(reduction_with_prolog) {
    for (int c = 0; c < COUNTS; c++)
        a[c] = store_and_sum(cells + OPAQUE(3 * c), counts[c + zero], c);
    return digest(cells, sizeof cells);
}

CASE(reductions_of_every_operator) {
    Word sum = 5, difference = 7, product = 3, all = ~(Word)2, any = 1 << 20, parity = 9;
    for (int i = 0; i < n; i++) {
        sum += a[i];
        difference -= b[i];
        product *= a[i] | 1;
        all &= a[i] | 0xff0f;
        any |= b[i] << i % 5;
        parity ^= slow_mix(a[i]);
    }
    Word results[] = {sum, difference, product, all, any, parity};
    return digest(results, sizeof results);
}

CASE(reductions_of_narrow_types) {
    int8_t least = 100, most = -128;
    uint16_t smallest = 60000, largest = 0;
    int32_t negative = -2000000, highest = INT32_MIN;
    uint8_t wrapped = 200;
    bool seen = false;
    for (int i = 0; i < n; i++) {
        int8_t byte = a[i];
        uint16_t half = b[i] * 65;
        int32_t below_zero = -(int32_t)a[i];
        least = byte < least ? byte : least;
        most = byte > most ? byte : most;
        smallest = half < smallest ? half : smallest;
        largest = half > largest ? half : largest;
        highest = below_zero > highest ? below_zero : highest;
        negative += below_zero;
        wrapped += b[i];
        seen |= a[i] == b[7];
    }
    int64_t results[] = {least, most, smallest, largest, negative, highest, wrapped, seen};
    return digest(results, sizeof results);
}

CASE(conditional_and_nested_reductions) {
    Word count = 0, total = 0;
    for (int i = 0; i < n / 4; i++) {
        if (a[i] % 3 == 0)
            count += slow_mix(b[i]);
        for (int j = 0; j < i; j++)
            total += a[i] * b[j];
        bump(&b[i]);
    }
    return count * 3 + total;
}

CASE(reduction_with_early_exit) {
    Word sum = 0;
    for (int i = 0; i < n; i++) {
        sum += a[i];
        if (i > 40 && b[i] % 4 == 0)
            break;
        sum += b[i];
    }
    return sum;
}

CASE(not_quite_reductions) {
    Word alternating = 1, mixed = 1, tested = 0, best = 0, doubled = 1;
    int best_at = -1;
    for (int i = 0; i < n; i++)
        alternating = a[i] - alternating;
    for (int i = 0; i < n; i++)
        mixed = (mixed + a[i]) ^ b[i];
    for (int i = 0; i < n && tested < 20000; i++)
        tested += a[i];
    for (int i = 0; i < n; i++)
        if (a[i] > best)
            best = a[i], best_at = i;
    for (int i = 0; i < n; i++)
        doubled += doubled + b[i];
    Word results[] = {alternating, mixed, tested, best, best_at, doubled};
    return digest(results, sizeof results);
}

// Any other order of additions would round differently.
CASE(floating_point_sum_keeps_its_order) {
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += (i % 2 ? 1e7f : -1e7f) + 1.0f / (float)slow_mix(a[i]) + a[i] / 7.0f;
    return digest(&sum, sizeof sum);
}

// Whole numbers, so that every order gives the same sum.
CASE(floating_point_sum_that_may_be_reordered) {
#pragma clang fp reassociate(on)
    double sum = 0.5;
    for (int i = 0; i < n; i++)
        sum += (double)(slow_mix(a[i]) % 1000);
    return sum * 2;
}

void coarsening(void) {
    RUN(stride_up_1);
    RUN(stride_up_3);
    RUN(stride_up_4);
    RUN(stride_up_5);
    RUN(stride_down_1);
    RUN(stride_down_3);
    RUN(stride_down_4);
    RUN(stride_down_5);
    RUN(stores_of_three_widths);
    RUN(base_not_aligned_to_its_elements);
    RUN(reduction_with_prolog);
    RUN(reductions_of_every_operator);
    RUN(reductions_of_narrow_types);
    RUN(conditional_and_nested_reductions);
    RUN(reduction_with_early_exit);
    RUN(not_quite_reductions);
    RUN(floating_point_sum_keeps_its_order);
    RUN(floating_point_sum_that_may_be_reordered);
}
