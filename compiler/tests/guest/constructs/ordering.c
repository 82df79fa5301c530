// Loads and stores that must stay in order with the calls and loops around them.

#include "case.h"

CASE(load_after_call) {
    bump(&a[3]);
    return a[3];
}

CASE(load_after_loop) {
    for (int i = 0; i < n; i++)
        a[i] += b[i];
    return a[n - 1] + a[0];
}

CASE(load_before_and_after_call) {
    Word before = a[5];
    bump_all(a, n);
    return before * 1000003 + a[5];
}

CASE(load_after_conditional_call) {
    Word sum = 0;
    for (int i = 0; i < n; i++) {
        if (b[i] % 3 == 0)
            bump(&a[i / 4]);
        sum = sum * 3 + a[i / 4];
    }
    return sum;
}

NOINLINE static Word either_branch(int which) {
    if (which % 2)
        bump(&a[1]);
    else
        bump_all(a, 5);
    b[which] = a[1];
    if (which % 3 == 0)
        a[2]++;
    else
        bump(&a[2]);
    return a[2];
}

CASE(calls_in_either_branch) {
    Word sum = 0;
    for (int i = 0; i < OPAQUE(7); i++)
        sum += either_branch(i);
    return sum;
}

CASE(load_after_call_in_loop) {
    for (int i = 0; i < n; i++) {
        bump(&a[i]);
        b[i] = a[i] + a[i / 2];
    }
    return 0;
}

CASE(stores_between_calls) {
    a[0] = 1;
    bump(&a[0]);
    a[1] = a[0];
    a[0] = 7;
    bump_all(a, 3);
    a[2] += 5;
    b[0] = a[2]++;
    bump_all(a, n);
    a[1] = 9;
    return a[0];
}

CASE(store_of_old_value_after_call) {
    for (int i = 0; i < n; i++) {
        Word old = a[i % 5];
        a[i % 5] = i;
        bump(&a[(i + 1) % 5]);
        b[i] = old;
    }
    return 0;
}

CASE(argument_from_earlier_call) {
    bump(&a[0]);
    bump(&a[a[0] % N]);
    bump_all(b, a[a[0] % N] % N);
    bump(&b[b[0] % N]);
    return 0;
}

static int limit, step;

NOINLINE static void move_limit(int i) {
    if (i == 10)
        limit += 20;
    if (i == 35)
        limit = 38;
    a[i]++;
}

CASE(callee_moves_bound) {
    limit = OPAQUE(30);
    int i;
    for (i = 0; i < limit; i++)
        move_limit(i);
    return i;
}

NOINLINE static void move_step(int i) {
    step = 1 + a[i] % 4;
    b[i] = 0;
}

CASE(callee_moves_step) {
    for (int i = 0; i < n; i += step)
        move_step(i);
    return step;
}

NOINLINE static void plant_sentinel(int i) {
    if (i == 40)
        a[i + 1] = 0;
    b[i] += a[i];
}

CASE(callee_ends_next_iteration) {
    int i = 0;
    for (; a[i] != 0; i++)
        plant_sentinel(i);
    return i;
}

NOINLINE static void lift_sentinel(int i) {
    if (i < 50)
        a[i + 1] |= 1;
    b[i]++;
}

CASE(callee_prolongs_loop) {
    a[10] = a[30] = a[70] = 0;
    for (int i = 0; a[i] != 0; i++)
        lift_sentinel(i);
    return 0;
}

CASE(inner_loop_feeds_exit_test) {
    int rounds = 0;
    do {
        for (int i = 1; i < n; i++)
            a[i] += a[i - 1] % 7;
        rounds++;
    } while (a[n - 1] % 5 != 0 && rounds < 9);
    return rounds;
}

NOINLINE static void copy_forward(Word* to, const Word* from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = from[i] + 1;
}

CASE(overlapping_arguments) {
    copy_forward(a + OPAQUE(1), a, n - 1);
    copy_forward(b, b + OPAQUE(3), n - 3);
    return 0;
}

NOINLINE static void restricted(Word* restrict to, const Word* restrict from, int count) {
    for (int i = 0; i < count; i++) {
        to[i] += from[i];
        bump(&to[count - 1 - i]);
    }
}

CASE(restrict_arguments) {
    restricted(a, b, n);
    restricted(b, a, n);
    return a[7];
}

CASE(colliding_updates) {
    for (int i = 0; i < n; i++)
        b[a[i] % 8] = b[a[i] % 8] * 5 + i;
    return 0;
}

CASE(append_through_counter) {
    limit = 0;
    for (int i = 0; i < n; i++)
        if (slow_mix(a[i]) % 3 == 0)
            b[limit++] = i;
    return limit;
}

CASE(volatile_and_atomic) {
    static volatile Word shared;
    for (int i = 0; i < n; i++) {
        shared = shared * 3 + a[i];
        b[i] = __atomic_fetch_add(&a[i % 3], shared, __ATOMIC_SEQ_CST);
        Word expected = a[4] + i % 2;
        __atomic_compare_exchange_n(&a[4], &expected, i, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    }
    return shared;
}

CASE(annotated_blocks) {
    int count = 0;
    Word last = 0;
    for (int i = 0; i < n; i++) {
        Word mixed = slow_mix(a[i]);
        T4_TASK {
            a[i % 7] += mixed;
            if (mixed % 2)
                T4_TASK { b[count++] = a[i % 7]; }
            last = mixed;
        }
        a[i] ^= last;
    }
    return last + count;
}

CASE(leaving_annotated_blocks) {
    for (int i = 0; i < n; i++) {
        T4_TASK {
            if (i % 4 == 0)
                continue;
            bump(&a[i]);
            if (i == 50)
                break;
        }
        b[i]++;
    }
    for (int i = 0; i < n; i++)
        T4_TASK {
            bump(&b[i]);
            if (i == 20)
                return b[i];
        }
    return 0;
}

CASE(serial_loop_among_parallel_ones) {
    bump_all(a, n);
    T4_SERIAL_LOOP
    for (int i = 1; i < n; i++) {
        bump_all(&b[i], 1);
        a[i] += a[i - 1];
    }
    bump_all(a, n);
    return a[n - 1];
}

void ordering(void) {
    RUN(load_after_call);
    RUN(load_after_loop);
    RUN(load_before_and_after_call);
    RUN(load_after_conditional_call);
    RUN(calls_in_either_branch);
    RUN(load_after_call_in_loop);
    RUN(stores_between_calls);
    RUN(store_of_old_value_after_call);
    RUN(argument_from_earlier_call);
    RUN(callee_moves_bound);
    RUN(callee_moves_step);
    RUN(callee_ends_next_iteration);
    RUN(callee_prolongs_loop);
    RUN(inner_loop_feeds_exit_test);
    RUN(overlapping_arguments);
    RUN(restrict_arguments);
    RUN(colliding_updates);
    RUN(append_through_counter);
    RUN(volatile_and_atomic);
    RUN(annotated_blocks);
    RUN(leaving_annotated_blocks);
    RUN(serial_loop_among_parallel_ones);
}
