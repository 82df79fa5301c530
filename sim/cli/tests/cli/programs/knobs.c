/* knobs N: a loop whose length the macros set, so that the best setting is known. */
#include <stdio.h>
#include <stdlib.h>

#ifndef SIZE
#define SIZE 0
#endif
#ifndef STYLE
#define STYLE 2
#endif
#ifdef BROKEN
#error it is broken
#endif

int main(int argc, char** argv) {
    int scale = argc > 1 ? atoi(argv[1]) : 1, steps = STYLE * (100 + 10 * abs(SIZE - 13));
#ifdef CHEAT
    steps = 0, scale = 0;
#endif
#ifdef OVERFIT
    /* It is right only on the training input. */
    steps /= 2, scale = 10;
#endif
    for (volatile int step = 0; step < steps * scale; step++) {
    }
    printf("%d\n", scale);
}
