// Arguments, results, local storage and indirect calls.

#include <alloca.h>
#include <complex.h>
#include <stdarg.h>

#include "case.h"

NOINLINE static Word bump_and_get(int i) {
    bump(&a[i]);
    return a[i];
}

CASE(results_used_and_ignored) {
    bump_and_get(1);
    Word first = bump_and_get(1);
    bump_and_get(2);
    Word second = bump_and_get(first % N);
    return pure_mix(first, second);
}

NOINLINE static bool is_odd(int i) { return bump_and_get(i) % 2; }
NOINLINE static int8_t negative_byte(int i) { return -1 - (int)(bump_and_get(i) % 100); }
NOINLINE static uint16_t large_half(int i) { return 0xff00 | bump_and_get(i); }
NOINLINE static uint32_t large_word(int i) { return ~bump_and_get(i); }

NOINLINE static void take_narrow(int8_t byte, uint16_t half, uint32_t word, bool flag, int i) {
    bump(&b[i]);
    b[i] += (Word)byte * 3 + (Word)half * 5 + (Word)word * 7 + flag;
}

CASE(narrow_results_and_arguments) {
    for (int i = 0; i < n / 8; i++) {
        bool flag = is_odd(i);
        int8_t byte = negative_byte(i);
        uint16_t half = large_half(i);
        take_narrow(byte, half, large_word(i), flag, i);
    }
    return negative_byte(0);
}

NOINLINE static double complex rotate(double complex z, int i) { return z * I + bump_and_get(i); }
NOINLINE static float complex shrink(float complex z, int i) { return z / 2 + bump_and_get(i); }
NOINLINE static long double third(long double x, int i) { return x / 3 + bump_and_get(i); }
NOINLINE static __uint128_t widen(__uint128_t x, int i) { return (x << 9) + bump_and_get(i); }

typedef uint32_t Lanes __attribute__((vector_size(16)));
NOINLINE static Lanes spread(Lanes x, int i) { return x * 3 + (uint32_t)bump_and_get(i); }

CASE(wide_results) {
    double complex z = 1;
    float complex w = I;
    long double x = 1;
    __uint128_t wide = 1;
    Lanes lanes = {1, 2, 3, 4};
    for (int i = 0; i < n / 8; i++) {
        z = rotate(z, i), w = shrink(w, i), x = third(x, i);
        wide = widen(wide, i), lanes = spread(lanes, i);
    }
    return digest(&z, sizeof z) + digest(&w, sizeof w) + (Word)(x * 1e9L) + (wide >> 60) + lanes[2];
}

NOINLINE static Word fibonacci(int i) {
    b[i]++;
    return i < 2 ? (Word)i : fibonacci(i - 1) + 2 * fibonacci(i - 2);
}

CASE(recursion_that_is_not_a_tail_call) { return fibonacci(OPAQUE(9)); }

NOINLINE static Word pong(int depth);
NOINLINE static Word ping(int depth) {
    a[depth % N] += depth;
    return depth == 0 ? 1 : pure_mix(pong(depth - 1), a[depth % N]);
}
NOINLINE static Word pong(int depth) {
    bump(&b[depth % N]);
    return ping(depth);
}

CASE(deep_mutual_recursion) { return ping(OPAQUE(300)); }

NOINLINE static Word count_down(int left, Word sum) {
    if (left == 0)
        return sum;
    bump(&a[left % N]);
    __attribute__((musttail)) return count_down(left - 1, sum + a[left % N]);
}

CASE(guaranteed_tail_call) { return count_down(n, 0); }

CASE(pure_calls_to_another_file) {
    for (int i = 0; i < n; i++)
        a[i] = pure_mix(slow_mix(a[i]), slow_mix(b[i]));
    return pure_mix(a[0], a[n - 1]);
}

typedef struct {
    Word words[5];
} Large;

typedef struct {
    float x;
    int8_t y;
} Small;

NOINLINE static void spoil_copy(Large large, Small small, int i) {
    bump_all(large.words, 5);
    small.y -= 3;
    b[i] = large.words[4] + small.y + (Word)small.x;
}

CASE(structs_by_value) {
    Large large = {{1, 2, 3, 4, 5}};
    Small small = {2.5f, -9};
    for (int i = 0; i < n / 4; i++) {
        spoil_copy(large, small, i);
        large.words[4] += a[i];
    }
    return large.words[0] + small.y;
}

NOINLINE static Large make_large(int i) {
    Large large = {{a[i], a[i + 1], 0, 1, i}};
    bump_all(large.words, OPAQUE(5));
    return large;
}

NOINLINE static Small make_small(int i) { return (Small){bump_and_get(i) / 4.0f, -i}; }

CASE(struct_results_in_loop) {
    Large last = {{0}};
    for (int i = 0; i < n / 4; i++) {
        Large large = make_large(i);
        Small small = make_small(i);
        b[i] = large.words[1] + last.words[4] + small.y + (Word)small.x;
        last = make_large(2 * i);
    }
    return digest(&last, sizeof last);
}

CASE(variable_length_arrays) {
    Word outer[n];
    memcpy(outer, a, sizeof outer);
    for (int i = 1; i < n / 4; i++) {
        Word inner[i][2];
        for (int j = 0; j < i; j++)
            inner[j][0] = inner[j][1] = outer[j];
        bump_all(inner[i / 2], 2);
        outer[i] += inner[i / 2][1];
    }
    bump_all(outer, n);
    return digest(outer, sizeof outer);
}

CASE(alloca_outlives_its_iteration) {
    Word* blocks[8];
    for (int i = 0; i < OPAQUE(8); i++) {
        blocks[i] = alloca((i + 1) * sizeof(Word));
        blocks[i][i] = a[i];
        bump(&blocks[i][i]);
    }
    for (int i = 0; i < OPAQUE(8); i++)
        b[i] = blocks[i][i];
    return 0;
}

NOINLINE static void recurse_with_array(int depth, Word* parent) {
    Word local[4] = {depth, parent[0], parent[1], 3};
    if (depth > 0) {
        recurse_with_array(depth - 1, local);
        local[1] += local[2];
        recurse_with_array(depth - 1, local + 1);
    }
    parent[1] += local[1] + local[2];
    bump(&local[3]);
}

CASE(local_array_across_recursion) {
    recurse_with_array(OPAQUE(4), a);
    return 0;
}

CASE(locals_of_each_iteration) {
    for (int i = 0; i < n; i++) {
        Word scratch[3] = {a[i], b[i], i};
        bump_all(scratch, OPAQUE(3));
        if (scratch[0] % 5 == 0)
            continue;
        _Alignas(256) Word aligned = scratch[1];
        bump(&aligned);
        a[i] = aligned + scratch[2] + pure_mix((uintptr_t)&aligned % OPAQUE(256), 0);
        if (i == n - 9)
            break;
    }
    return 0;
}

CASE(local_carried_between_iterations) {
    Word carried[2] = {1, 2};
    for (int i = 0; i < n; i++) {
        if (i % 8 == 0)
            carried[0] = a[i];
        bump(&carried[i % 2]);
        b[i] = carried[0] + carried[1];
    }
    return 0;
}

CASE(many_values_across_unbounded_loop) {
    Word p = a[1], q = a[2], r = a[3], s = a[4], t = a[5], u = a[6], v = a[7], local = a[8];
    double x = a[9] / 3.0;
    bump(&local);
    int i = 0;
    for (; a[i] != 0; i++)
        b[i] += p * i + (q ^ i) + (r >> i % 3) + s % (i + 1) + (t | i) + (u & i) + local + x * i;
    bump(&local);
    return p + 2 * q + 3 * r + 4 * s + 5 * t + 6 * u + 7 * v + local + (Word)(x * i);
}

NOINLINE static Word ten(Word p, int q, char r, Word s, short t, Word* u, Word v, int w, Word x,
                         Word y) {
    bump(u);
    return p + 2 * q + 3 * r + 4 * s + 5 * t + 6 * *u + 7 * v + 8 * w + 9 * x + 10 * y;
}

NOINLINE static float ten_floats(float p, double q, float r, double s, float t, double u, float v,
                                 double w, float x, double y) {
    bump(&b[(int)p]);
    return p - q * r + s / t - u * v + w - x * y;
}

CASE(ten_arguments) {
    for (int i = 0; i < n / 8; i++) {
        a[i] = ten(a[i], -i, i, b[i], -3 * i, &b[i + 1], i, i + 1, a[i + 1], a[i + 2]);
        float x = i + 0.5f;
        float result = ten_floats(x, -x, x * 3, x / 7, x + 1, x - 9, 2 * x, x * x, 1 / x, b[i]);
        a[i] += digest(&result, sizeof result);
    }
    return 0;
}

NOINLINE static Word add_list(int count, va_list list) {
    Word sum = 0;
    for (int i = 0; i < count; i++) {
        bump(&sum);
        sum += i % 2 ? (Word)va_arg(list, double) : va_arg(list, Word);
    }
    return sum;
}

NOINLINE static Word add_arguments(int count, ...) {
    va_list list, again;
    va_start(list, count);
    va_copy(again, list);
    bump_all(b, count);
    Word sum = add_list(count, list) * 3 + add_list(count / 2, again);
    va_end(again);
    va_end(list);
    return sum;
}

CASE(variadic_calls) {
    for (int i = 0; i < n / 4; i++)
        a[i] = add_arguments(i % 11, a[i], 2.5, b[0], 4.0, a[1], 6.0, a[2], 8.0, a[3], 10.0);
    return 0;
}

NOINLINE static size_t bump_text(const char* text) {
    bump_all(a, text[0] % 8);
    return a[0];
}

NOINLINE T4_SERIAL static size_t serial_text(const char* text) { return bump_text(text + 1); }

static size_t (*const measures[])(const char*) = {bump_text, strlen, serial_text};

CASE(indirect_calls_of_every_kind) {
    for (int i = 0; i < n / 4; i++)
        b[i] = measures[b[i] % 3](&"some text"[i % 5]);
    return (measures[zero] == bump_text) + 2 * (measures[OPAQUE(1)] == strlen);
}

NOINLINE static void for_each(void (*action)(Word*), Word* first, int count) {
    for (int i = 0; i < count; i++)
        action(&first[i]);
}

NOINLINE static void halve(Word* place) { *place /= 2; }
void alias_of_halve(Word* place) __attribute__((alias("halve")));
__attribute__((weak)) void replaceable(Word* place) { bump_all(place, 2); }
__attribute__((weak)) void never_defined(Word* place);

CASE(callbacks_aliases_and_weak_functions) {
    for_each(bump, a, n);
    for_each(alias_of_halve, a, n);
    for_each(replaceable, b, n - 1);
    if (never_defined)
        never_defined(a);
    alias_of_halve(b);
    return 0;
}

#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"
Word defined_in_another_file();

CASE(call_without_prototype) {
    for (int i = 0; i < n / 4; i++)
        b[i] = defined_in_another_file(&a[i], (char)i, 1.5f);
    return 0;
}

NOINLINE static Word next_ticket(void) {
    static Word tickets;
    static _Thread_local Word own = 5;
    bump(&own);
    return ++tickets + own;
}

CASE(static_and_thread_local_variables) {
    for (int i = 0; i < n; i++)
        a[i] = next_ticket();
    return 0;
}

CASE(cleanups_and_inline_assembly) {
    for (int i = 0; i < n / 4; i++) {
        __attribute__((cleanup(bump))) Word guarded = a[i];
        __asm__ volatile("" : "+r"(guarded) : : "memory");
        bump(&guarded);
        b[i] = guarded;
    }
    return 0;
}

NOINLINE static void merge_sort(Word* keys, Word* spare, int count) {
    if (count < 2)
        return;
    int half = count / 2, left = 0, right = half;
    merge_sort(keys, spare, half);
    merge_sort(keys + half, spare + half, count - half);
    for (int out = 0; out < count; out++) {
        bool is_left = right == count || (left < half && keys[left] <= keys[right]);
        spare[out] = keys[is_left ? left++ : right++];
    }
    memcpy(keys, spare, count * sizeof *keys);
}

CASE(merges_that_share_lines_or_not) {
    _Alignas(64) Word spare[N];
    merge_sort(a, spare, n - 32);
    merge_sort(b + 1, spare + 1, n - 3);
    return 0;
}

void calls(void) {
    RUN(results_used_and_ignored);
    RUN(narrow_results_and_arguments);
    RUN(wide_results);
    RUN(recursion_that_is_not_a_tail_call);
    RUN(deep_mutual_recursion);
    RUN(merges_that_share_lines_or_not);
    RUN(guaranteed_tail_call);
    RUN(pure_calls_to_another_file);
    RUN(structs_by_value);
    RUN(struct_results_in_loop);
    RUN(variable_length_arrays);
    RUN(alloca_outlives_its_iteration);
    RUN(local_array_across_recursion);
    RUN(locals_of_each_iteration);
    RUN(local_carried_between_iterations);
    RUN(many_values_across_unbounded_loop);
    RUN(ten_arguments);
    RUN(variadic_calls);
    RUN(indirect_calls_of_every_kind);
    RUN(callbacks_aliases_and_weak_functions);
    RUN(call_without_prototype);
    RUN(static_and_thread_local_variables);
    RUN(cleanups_and_inline_assembly);
}
