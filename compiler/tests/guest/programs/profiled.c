// Code that t4cc gets wrong until it has a profile. The first argument picks which, and the second
// scales it. A comment at the end of a line names that choice, and what the profile changes there.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../../workloads/common/region.h"

#define NOINLINE __attribute__((noinline))

typedef unsigned long Word;

static inline Word mix(Word x) {
    x = (x ^ x >> 13) * 0x2545f4914f6cdd1d;
    return x ^ x >> 29;
}

static inline Word grind(Word x) {
#pragma clang loop unroll(full)
    for (int i = 0; i < 24; i++)
        x = mix(x) + i;
    return x;
}

static Word* words;

NOINLINE static void shift(Word* to, const Word* from, int count) {
    for (int i = 0; i < count; i++) // serialize: serialized
        to[i] = grind(from[i]);
}

NOINLINE static void rows(int count) {
    for (int i = 0; i < count; i++) { // flatten: flattened
        Word row[256], sum = 0;
        for (int j = 0; j < 150 + count % 7; j++)
            row[j] = mix(i + j);
        for (int j = 0; j < 150 + count % 7; j += 3)
            sum = 3 * sum + row[j];
        words[8 * i] = sum;
    }
}

NOINLINE static void scale(int count) {
    for (int i = 0; i < count; i++) // coarsen: coarsened
        words[i] = 3 * words[i] + i;
}

static Word tallies[32];

NOINLINE static void tally(int count) {
    for (int i = 0; i < count; i++) // isolate: isolated
        tallies[grind(i) % 32] += i;
}

NOINLINE static void filter(int count) {
    Word *found = malloc(count * sizeof *found), *next = found;
    for (int i = 0; i < count; i++) // privatize: privatized
        if (grind(i) % 2 == 0)
            *next++ = i;
    words[0] = next - found;
    memcpy(words + 1, found, 20 * sizeof *found);
    free(found);
}

struct Node {
    Word value;
};

NOINLINE static struct Node** make_nodes(int count) {
    struct Node** nodes = malloc(count * sizeof *nodes);
    for (int i = 0; i < count; i++)
        nodes[i] = calloc(1, sizeof **nodes); // pad: padded
    return nodes;
}

static Word salt, rare;

NOINLINE static void visit(struct Node** nodes, int count) {
    for (int i = 0; i < count; i++) {
        struct Node* node = nodes[i];
        node->value = grind(grind(node->value + i));
    }
}

NOINLINE static void watch(int count) {
    for (int i = 0; i < count; i++) {
        Word value = grind(i + *(volatile Word*)&salt); // pad-variable: padded
        words[8 * i] = value;
        if (value % 16 == 0)
            *(volatile Word*)&rare = i;
    }
}

int main(int argc, char** argv) {
    const char* choice = argv[1];
    int count = atoi(argv[argc - 1]), size = 64 * count;
    words = calloc(size + 1, sizeof *words);
    struct Node** nodes = make_nodes(count);
    salt = argc;

    swarm_roi_begin();
    if (strcmp(choice, "serialize") == 0)
        shift(words + argc / 3, words, count);
    else if (strcmp(choice, "flatten") == 0)
        rows(count);
    else if (strcmp(choice, "coarsen") == 0)
        scale(size), scale(size), scale(size), scale(size);
    else if (strcmp(choice, "isolate") == 0)
        tally(count);
    else if (strcmp(choice, "privatize") == 0)
        filter(4 * count);
    else if (strcmp(choice, "pad") == 0)
        visit(nodes, count);
    else
        watch(count);
    swarm_roi_end();

    Word sum = rare;
    for (int i = 0; i < size; i++)
        sum = 3 * sum + words[i] + tallies[i % 32] + nodes[i % count]->value;
    printf("%lx\n", sum + EXTRA);
}
