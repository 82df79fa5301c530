// The shapes that loops take.

#include "case.h"

static struct {
    int16_t narrow;
    uint32_t medium;
    int64_t wide;
} bounds;
static uint16_t global_bound;

NOINLINE static void set_bounds(void) {
    bounds.narrow = n - 1, bounds.medium = n - 2, bounds.wide = n - 3, global_bound = n - 4;
}

CASE(bounds_in_memory) {
    set_bounds();
    for (int16_t i = 0; i < bounds.narrow; i++)
        a[i] += bounds.narrow;
    for (uint32_t i = 0; i < bounds.medium; i++)
        ((unsigned char*)b)[i] += bounds.medium;
    for (int64_t i = 0; i < bounds.wide; i++)
        bump(&a[bounds.wide - i]);
    for (int i = 0; i < global_bound; i++)
        bump(&b[i]);
    for (int i = global_bound; i < n; i++)
        b[i] = global_bound;
    return 0;
}

CASE(body_shrinks_bound) {
    b[0] = n;
    for (Word i = 0; i < b[0]; i++)
        b[(i + 60) % N] = 50;
    return 0;
}

CASE(sentinels) {
    for (int i = 0; a[i] != 0; i++)
        b[i] += a[i];
    for (int i = 0; a[i + 1] != 0; i++)
        bump(&b[i]);
    for (int i = 0; a[2 * i] != 0; i++)
        b[i] ^= a[2 * i + 1];
    return 0;
}

CASE(overshoot_would_fault) {
    Word* places[] = {a, a + 1, b, b + 1, b + 2, NULL, (Word*)8, (Word*)16, (Word*)24};
    for (int i = zero; places[i] != NULL; i++)
        bump(places[i]);
    return 0;
}

CASE(overshoot_would_never_end) {
    b[20] = 0;
    for (int i = 0;; i++) {
        if (b[i] == 0)
            return i;
        for (Word j = 0; j != (i > 20 ? ~(Word)0 : 3); j++)
            a[i] = a[i] * 3 + j;
    }
}

CASE(exit_only_in_mid_body) {
    for (int i = 0;; i++) {
        bump(&b[i]);
        if (a[i] == 0)
            break;
        bump(&a[i]);
    }
    return 0;
}

CASE(unrolled_exits) {
    for (Word* p = a;; p += 3) {
        if (p[0] == 0)
            return 1;
        bump(&p[0]);
        if (p[1] == b[N - 1] + 2000)
            return 2;
        bump(&p[1]);
        if (p - a > OPAQUE(70))
            return p[2];
        bump(&p[2]);
    }
}

CASE(inner_break_and_continue) {
    for (int i = 0; i < n; i++) {
        if (a[i] % 5 == 0)
            continue;
        for (int j = 0; j < n; j++) {
            if (b[j] % 11 == a[i] % 11)
                break;
            a[i] += j;
        }
    }
    return 0;
}

NOINLINE static Word find_pair(Word wanted) {
    for (int i = 0; i < n / 8; i++)
        for (int j = 0; j < i; j++) {
            b[i]++;
            if (a[i] + a[j] == wanted)
                return i * 1000 + j;
        }
    return 0;
}

CASE(return_from_two_loops_deep) { return find_pair(a[9] + a[4]) * 7 + find_pair(OPAQUE(0)); }

CASE(jumps_to_outer_loops) {
    int i, j = 0, k = 0;
    for (i = 0; i < n / 8; i++) {
        for (j = 0; j < OPAQUE(4); j++)
            for (k = 0; k < OPAQUE(4); k++) {
                bump(&a[i + j + k]);
                if (a[i + j + k] % 13 == 0)
                    goto next;
                if (i == 10 && k == 1)
                    goto done;
            }
        b[i] = 0;
    next:;
    }
done:
    return i * 100 + j * 10 + k;
}

NOINLINE static int next_index(int i) { return i + 1 + b[i]++ % 3; }

CASE(step_from_call) {
    for (int i = 0; i < n; i = next_index(i))
        a[i] = i;
    for (int i = 0; i < n; i += 1 + pure_mix(i, 3) % 4)
        bump(&a[i]);
    return 0;
}

typedef struct Item {
    struct Item* next;
    Word value;
} Item;

NOINLINE static Item* make_list(void) {
    Item* list = NULL;
    for (int i = 0; i < n; i++) {
        Item* item = malloc(sizeof *item);
        *item = (Item){list, a[i]};
        list = item;
    }
    return list;
}

NOINLINE static Word consume_list(Item* list) {
    Word sum = 0;
    while (list != NULL) {
        Item* next = list->next;
        sum = sum * 3 + list->value;
        free(list);
        list = next;
    }
    return sum;
}

CASE(list_search_and_update) {
    Item *list = make_list(), *found = list;
    while (found != NULL && found->value != a[30])
        found = found->next;
    for (Item* item = found; item != NULL; item = item->next)
        bump(&item->value);
    return consume_list(list);
}

NOINLINE static void drop_next_if_odd(Item* item) {
    Item* next = item->next;
    if (next != NULL && next->value % 4 == 1) {
        item->next = next->next;
        free(next);
    }
}

CASE(list_relinked_while_walked) {
    Item *list = make_list(), *reversed = NULL;
    for (Item* item = list; item != NULL; item = item->next)
        drop_next_if_odd(item);
    for (Item *item = list, *next; item != NULL; item = next) {
        next = item->next;
        item->next = reversed;
        reversed = item;
    }
    return consume_list(reversed);
}

CASE(prefix_maximum_and_sum) {
    Word most = 0, sum = 0;
    for (int i = 0; i < n; i++) {
        most = a[i] > most ? a[i] : most;
        a[i] = most;
    }
    for (int i = 0; i < n; i++)
        b[i] = sum += b[i];
    return most + sum;
}

CASE(recurrence_inside_parallel_loop) {
    for (int row = 0; row < n; row += 8)
        for (int i = 1; i < OPAQUE(8); i++)
            a[row + i] += a[row + i - 1] * 3;
    return 0;
}

CASE(values_after_loop) {
    Word last = 0, previous = 0, last_odd = 0;
    int i;
    for (i = 0; i < n - 3; i += 2) {
        previous = last;
        last = slow_mix(a[i]);
        if (last % 2)
            last_odd = i;
        b[i] = last;
    }
    return last + 3 * previous + 5 * last_odd + i;
}

CASE(loops_after_chained_loop) {
    Word x = 1, y = 2;
    for (int i = 0; i < n; i++) {
        Word next = x + y;
        x = y, y = next;
        bump(&a[next % N]);
    }
    for (int i = 0; i < n; i++)
        b[i] += x;
    for (int i = 0; i < n; i++)
        a[i] ^= y + b[n - 1 - i];
    return x;
}

CASE(byte_and_converging_pointers) {
    for (char *p = (char*)a + 3, *end = p + n * 3; p != end; p++)
        *p ^= 0x15;
    for (Word *low = b, *high = b + n - 1; low < high; low++, high--) {
        Word kept = *low;
        *low = *high;
        *high = kept + 1;
    }
    return 0;
}

CASE(down_counter_beside_pointers) {
    Word *to = a, *from = b + n;
    for (uint32_t left = n - 5; left--;)
        *to++ += *--from + left;
    return (to - a) * 1000 + (from - b);
}

CASE(counters_that_wrap) {
    for (uint8_t i = OPAQUE(250); i != OPAQUE(20); i++)
        a[i % N] += i;
    for (uint32_t i = OPAQUE(UINT32_MAX - 8); i != 9; i += 3)
        b[i % N] += i;
    for (int32_t i = INT32_MAX - n; i < INT32_MAX; i++)
        bump(&a[INT32_MAX - i - 1]);
    for (int64_t i = INT64_MIN + n; i > INT64_MIN; i -= 2)
        b[i - INT64_MIN - 1] -= i;
    for (Word i = UINT64_MAX - n; i <= UINT64_MAX - 1; i++)
        a[i % N] ^= i;
    return 0;
}

CASE(huge_bound_with_early_exit) {
    Word i;
    for (i = 0; i < UINT64_MAX - zero; i++) {
        if (a[i] == 0)
            break;
        bump(&b[i]);
    }
    return i;
}

CASE(steps_known_at_run_time) {
    for (int stride = OPAQUE(1); stride < 200; stride *= 3) {
        for (int i = stride / 2; i < n; i += stride)
            a[i] += stride;
        for (int i = n - 1; i >= stride; i -= stride)
            bump(&b[i]);
    }
    for (double x = 0; x < n / 10; x += 0.3)
        bump(&b[(int)x]);
    return 0;
}

CASE(irreducible_cycle) {
    int i = 0;
    if (a[0] % 2 == (Word)zero)
        goto second;
first:
    bump(&a[i++]);
second:
    bump_all(&b[i++], 2);
    if (i < n - 3)
        goto first;
    bump_all(a, n);
    return i;
}

CASE(duffs_device) {
    Word *to = a, *from = b;
    int count = n - 1, rounds = (count + 3) / 4;
    switch (count % 4) {
        do {
        case 0:
            *to++ += *from++;
            __attribute__((fallthrough));
        case 3:
            bump(to++);
            __attribute__((fallthrough));
        case 2:
            *to++ ^= *from++;
            __attribute__((fallthrough));
        case 1:
            bump(to++);
        } while (--rounds > 0);
    }
    return to - a;
}

CASE(computed_goto) {
    static const void* const handlers[] = {&&one, &&all, &&end};
    int i = 0;
one:
    bump(&a[i++]);
    goto* handlers[i >= n / 4 ? 2 : b[i] % 2];
all:
    bump_all(a, i++);
    goto* handlers[i >= n / 4 ? 2 : b[i] % 2];
end:
    return i;
}

CASE(switch_in_loop) {
    for (int i = 0; i < n; i++)
        switch (a[i] % 7) {
        case 0:
        case 5:
            bump(&b[i]);
            break;
        case 1:
            continue;
        case 2:
            bump_all(b, 3);
            __attribute__((fallthrough));
        case 3:
            b[i] += b[0];
            break;
        default:
            if (i > 80)
                return i;
        }
    return 0;
}

CASE(paths_never_taken) {
    if (zero)
        for (;;)
            bump(a);
    for (int i = 0; i < n; i++) {
        bump(&a[i]);
        if (a[i] == 0)
            abort();
    }
    for (int i = 0; i < zero; i++)
        bump(NULL);
    if (a[5] % 3 != 1)
        abort();
    return 0;
}

// Bodies this cheap start serially, and hand their carried values to a tree part of the way
// through.
CASE(cheap_unbounded_loops) {
    int i = 0;
    for (; a[i] != 0; i++)
        b[i] += a[i] * 7;
    Word previous = 5;
    for (int j = 0; j < n && a[j] != 77777; j++) {
        b[j] += previous;
        previous = a[j];
    }
    return i;
}

CASE(scatters_from_rows) {
    static Word bins[13];
    for (int row = 0; row < n; row++)
        for (Word e = a[row] % 50; e < a[row] % 60; e++)
            if (b[e] % 2)
                bins[a[e] % 13] = bins[a[e] % 13] * 3 + row;
    return digest(bins, sizeof bins);
}

void loops(void) {
    RUN(bounds_in_memory);
    RUN(body_shrinks_bound);
    RUN(sentinels);
    RUN(overshoot_would_fault);
    RUN(overshoot_would_never_end);
    RUN(exit_only_in_mid_body);
    RUN(unrolled_exits);
    RUN(inner_break_and_continue);
    RUN(return_from_two_loops_deep);
    RUN(jumps_to_outer_loops);
    RUN(step_from_call);
    RUN(list_search_and_update);
    RUN(list_relinked_while_walked);
    RUN(prefix_maximum_and_sum);
    RUN(recurrence_inside_parallel_loop);
    RUN(values_after_loop);
    RUN(loops_after_chained_loop);
    RUN(byte_and_converging_pointers);
    RUN(down_counter_beside_pointers);
    RUN(counters_that_wrap);
    RUN(huge_bound_with_early_exit);
    RUN(steps_known_at_run_time);
    RUN(irreducible_cycle);
    RUN(duffs_device);
    RUN(computed_goto);
    RUN(switch_in_loop);
    RUN(paths_never_taken);
    RUN(cheap_unbounded_loops);
    RUN(scatters_from_rows);
}
