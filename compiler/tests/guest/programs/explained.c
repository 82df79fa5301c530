// One loop or call of each form. The comment that ends a line is part of that line's remark.

#include <stdio.h>
#include <t4.h>

#define NOINLINE __attribute__((noinline))

enum { SIZE = 3000 };

typedef struct Item {
    struct Item* next;
    unsigned long value;
} Item;

static unsigned long values[SIZE + 1];
static Item items[SIZE];

NOINLINE T4_SERIAL static unsigned long work(unsigned long x) {
    for (int i = 0; i < 200; i++) // serial: it is marked serial
        x = (x ^ x >> 13) * 0x2545f4914f6cdd1d;
    return x | 1;
}

NOINLINE static void fill(int count) {
    for (int i = 0; i < count; i++) // iterations a task, hinted by
        values[i] = 3 * i + 1;
    for (int i = 0; i < count - 1; i++) // balanced tree
        items[i].next = &items[i + 1];
}

NOINLINE static void until_zero(void) {
    for (int i = 0; values[i] != 0; i++) // progressive tree
        values[i] = work(values[i]);
}

NOINLINE static void walk(Item* list) {
    for (Item* item = list; item != NULL; item = item->next) // chain
        item->value = work(item - items);
}

NOINLINE static unsigned long whole_sum(int count) {
    unsigned long sum = 0;
    for (int i = 0; i < count; i++) // 1 reduction
        sum += values[i] ^ items[i].value;
    return sum;
}

NOINLINE static double real_sum(int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) // -ffast-math
        sum += values[i];
    return sum;
}

int main(int argc, char** argv) {
    (void)argv;
    int count = SIZE / argc;
    fill(count); // call of fill
    until_zero();
    walk(items);
    unsigned long sum = whole_sum(count);
    printf("%lx %a\n", sum, real_sum(count));
}
