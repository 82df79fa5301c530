// Lists that loops append to, and stores that are spawned in batches. Both are put off, which is
// right only where nothing in the loop could tell.

#include "case.h"

static Word digest_and_free(void* list, size_t bytes) {
    Word result = digest(list, bytes) + bytes;
    free(list);
    return result;
}

CASE(filter_into_a_list) {
    int *list = malloc(N * sizeof *list), count = 0;
    for (int i = 0; i < n; i++)
        if (a[i] % 3 != 0)
            list[count++] = i;
    return digest_and_free(list, count * sizeof *list);
}

CASE(append_nothing) {
    int *list = calloc(4, sizeof *list), count = OPAQUE(4);
    for (int i = 0; i < n; i++)
        if (a[i] == 0)
            list[count++] = i;
    return digest_and_free(list, count * sizeof *list);
}

CASE(append_through_a_pointer) {
    double *list = calloc(2 * N + 3, sizeof *list), *next = list + OPAQUE(3);
    for (int i = 0; i < n; i++) {
        if (a[i] % 2 != 0)
            *next++ = a[i] / 7.0;
        if (b[i] % 5 != 0)
            *next++ = -i;
    }
    return digest_and_free(list, (next - list) * sizeof *list);
}

CASE(append_from_an_inner_loop) {
    int *list = calloc(N * N, sizeof *list), count = OPAQUE(5);
    for (int i = 0; i < n; i++)
        for (Word j = 0; j < a[i] % 90 * (i % 16 < 3); j++)
            if (b[j] % 8 != 0)
                list[count++] = i * N + j;
    return digest_and_free(list, count * sizeof *list);
}

CASE(append_first_sightings) {
    int *list = malloc(N * sizeof *list), *seen = calloc(1000, sizeof *seen), count = 0;
    for (int i = 0; i < n; i++)
        if (seen[a[i] % 50 * 19]++ == 0)
            list[count++] = i;
    free(seen);
    return digest_and_free(list, count * sizeof *list);
}

CASE(read_the_list_while_appending) {
    int *list = calloc(N + 1, sizeof *list), count = 0;
    for (int i = 0; i < n; i++)
        if ((a[i] + list[i / 4]) % 3 != 0)
            list[count++] = i;
    return digest_and_free(list, count * sizeof *list);
}

static int* volatile other_name;

CASE(read_the_list_by_another_name) {
    int *list = other_name = calloc(N + 1, sizeof *list), *same = other_name, count = 0;
    for (int i = 0; i < n; i++)
        if ((a[i] + same[i / 4]) % 3 != 0)
            list[count++] = i;
    return digest_and_free(list, count * sizeof *list);
}

NOINLINE static int peek(const int* list, int i) { return list[i / 4]; }

CASE(read_the_list_in_a_callee) {
    int *list = calloc(N + 1, sizeof *list), count = 0;
    for (int i = 0; i < n; i++)
        if ((a[i] + peek(list, i)) % 3 != 0)
            list[count++] = i;
    return digest_and_free(list, count * sizeof *list);
}

CASE(take_an_item_back) {
    int *list = calloc(N + 1, sizeof *list), count = 0;
    for (int i = 0; i < n; i++) {
        int before = count;
        if (a[i] % 3 != 0) {
            list[count++] = i;
            if (slow_mix(b[i]) % 4 == 0)
                count = before, b[i] = 0;
        }
    }
    return digest_and_free(list, (N + 1) * sizeof *list) + count;
}

// In the last round both names are for one buffer if `merges`.
static inline __attribute__((always_inline)) Word swap_buffers(bool merges) {
    int *first = calloc(2 * N, sizeof(int)), *second = calloc(2 * N, sizeof(int));
    int *from = first, *to = second, count = 0;
    for (int round = 0; round < OPAQUE(4); round++) {
        count = OPAQUE(9);
        for (int i = 0; i < n; i++)
            if ((from[i] + a[i]) % 5 != 0)
                to[count++] = from[i] + i;
        int* written = to;
        to = merges && round == 2 ? to : from;
        from = written;
    }
    return digest_and_free(first, N * sizeof(int)) - digest_and_free(second, count * sizeof(int));
}

CASE(append_to_swapped_buffers) { return swap_buffers(false); }
CASE(append_to_merged_buffers) { return swap_buffers(true); }

CASE(scatter_into_another_array) {
    Word* table = calloc(1000, sizeof *table);
    for (int i = 0; i < n; i++)
        table[a[i] % 40 * 25] = table[a[i] % 40 * 25] * 3 + b[i];
    return digest_and_free(table, 1000 * sizeof *table);
}

CASE(scatter_into_its_own_indices) {
    for (int i = 0; i < n; i++)
        a[(i + 1 + a[i] % 3) % N] += i;
    return 0;
}

CASE(scatter_to_several_neighbours) {
    Word* table = calloc(1002, sizeof *table);
    for (int i = 0; i < n; i++) {
        Word* middle = &table[1 + a[i] % 60];
        if (middle[-1] % 2 == 0)
            middle[-1] += i;
        if (table[b[i] % 60] < a[i])
            table[b[i] % 60] = a[i];
        if (table[(a[i] + b[i]) % 60]++ == 1)
            table[500 + i] = 1;
    }
    return digest_and_free(table, 1002 * sizeof *table);
}

void lists(void) {
    RUN(filter_into_a_list);
    RUN(append_nothing);
    RUN(append_through_a_pointer);
    RUN(append_from_an_inner_loop);
    RUN(append_first_sightings);
    RUN(read_the_list_while_appending);
    RUN(read_the_list_by_another_name);
    RUN(read_the_list_in_a_callee);
    RUN(take_an_item_back);
    RUN(append_to_swapped_buffers);
    RUN(append_to_merged_buffers);
    RUN(scatter_into_another_array);
    RUN(scatter_into_its_own_indices);
    RUN(scatter_to_several_neighbours);
}
