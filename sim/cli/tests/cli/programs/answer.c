/* answer WORD...: does as each word says, so that sweeps have something to depend on and to trip
 * over. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HEADER
#include "steps.h"
#else
#define STEPS 100
#endif

static void show(const char* name) {
    FILE* file = fopen(name, "r");
    if (!file)
        exit(3);
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte);
}

static void append(const char* name) {
    FILE* file = fopen(name, "a");
    if (!file || fputs("+", file) == EOF || fclose(file) != 0)
        exit(4);
}

int main(int argc, char** argv) {
    for (volatile int step = 0; step < STEPS; step++) {
    }
    for (int index = 1; index < argc; index++) {
        const char* word = argv[index];
        if (strcmp(word, "spin") == 0)
            for (volatile int forever = 1; forever;) {
            }
        else if (strcmp(word, "fault") == 0)
            return *(volatile int*)8;
        else if (strcmp(word, "unnamed") == 0)
            show("inputs/unnamed.txt");
        else if (strcmp(word, "log") == 0)
            append("inputs/log.txt"), show("inputs/log.txt");
        else if (strncmp(word, "show=", 5) == 0)
            show(word + 5);
        else if (strcmp(word, "stdin") == 0)
            show("/dev/stdin");
        else
            puts(word);
    }
#ifdef WRONG
    puts("wrong");
#endif
    return 0;
}
