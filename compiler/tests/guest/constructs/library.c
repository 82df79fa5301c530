// The C library, called from loops and calling back.

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>

#include "case.h"

CASE(character_tables) {
    const char* text = "The quick\tbrown Fox,\n42 times over";
    for (int i = 0; text[i + zero] != '\0'; i++)
        a[i] = isspace(text[i]) ? 0 : isdigit(text[i]) ? 1 : toupper(text[i]);
    return 0;
}

CASE(printing_a_triangle) {
    for (int row = 0; row < OPAQUE(6); row++) {
        for (int column = 0; column <= row; column++) {
            bump(&a[column]);
            printf("%d ", (int)a[column]);
        }
        putchar('\n');
        if (row % 2)
            fflush(stdout);
    }
    return 0;
}

CASE(reading_standard_input) {
    char line[32];
    int lines = 0, number;
    while (scanf("%d", &number) == 1 && number != 0)
        a[lines++] = number;
    while (fgets(line, sizeof line, stdin) != NULL && line[0] != '.')
        b[lines++] = digest(line, strlen(line));
    for (int c; (c = getchar()) != EOF;)
        bump(&a[c % N]);
    return lines;
}

CASE(writing_and_reading_a_file) {
    FILE* file = tmpfile();
    for (int i = 0; i < n / 4; i++) {
        Word mixed = slow_mix(a[i]);
        fwrite(&mixed, sizeof mixed, 1, file);
        if (i % 8 == 0)
            fflush(file);
    }
    rewind(file);
    int count = 0;
    for (Word word; fread(&word, sizeof word, 1, file) == 1; count++)
        b[count] = word;
    fclose(file);
    return count;
}

CASE(strings_on_the_heap) {
    char* copies[N];
    for (int i = 0; i < n / 4; i++) {
        char text[24];
        snprintf(text, sizeof text, "%d", (int)a[i]);
        copies[i] = strdup(text);
    }
    for (int i = 0; i < n / 4; i++) {
        b[i] = strlen(copies[i]) + atoi(copies[i]);
        free(copies[i]);
    }
    return 0;
}

CASE(zeroed_and_growing_blocks) {
    Word* grown = NULL;
    for (int i = 0; i < n / 4; i++) {
        Word* block = calloc(1 + i * i, sizeof *block);
        a[i] += block[i * i];
        bump_all(block, 1 + i);
        grown = realloc(grown, (i + 1) * sizeof *grown);
        grown[i] = block[i];
        free(block);
    }
    Word sum = digest(grown, n / 4 * sizeof *grown);
    free(grown);
    return sum;
}

CASE(fills_and_copies) {
    static const int lengths[] = {0, 1, 63, 1023, 1024, 1025, 4999, 20000};
    static unsigned char from[20100], to[20100];
    for (int i = 0; i < OPAQUE(8); i++) {
        unsigned char* filled = memset(from + 3 * i, 0x1f0 + i, lengths[7 - i]);
        filled[lengths[7 - i] / 2] = i;
        unsigned char* copied = memcpy(to + 5 * i + 1, from + i, lengths[i]);
        a[i] = copied[lengths[i] / 3] + (copied - to) + (filled - from);
        memcpy(from + 700 * i, b, sizeof b);
    }
    memcpy(from + 10, to + 7, 8000);
    return digest(from, sizeof from) + 3 * digest(to, sizeof to);
}

CASE(overlapping_moves_and_large_structs) {
    static struct {
        uint16_t halves[2500];
    } first, second;
    for (int i = 0; i < OPAQUE(2500); i += 7)
        first.halves[i] = i;
    second = first;
    memmove(first.halves + 3, first.halves, OPAQUE(4001));
    memmove(second.halves, second.halves + 40, OPAQUE(4500));
    return digest(&first, sizeof first) + 3 * digest(&second, sizeof second);
}

NOINLINE static int compare(const void* left, const void* right) {
    bump_all(b, OPAQUE(2));
    return (int)*(const Word*)left - (int)*(const Word*)right;
}

CASE(callbacks_from_the_library) {
    for (int part = 0; part < n / 2; part += 12)
        qsort(a + part, 12, sizeof *a, compare);
    Word* found = bsearch(&a[5], a, 12, sizeof *a, compare);
    return *found + compare(&a[0], &a[1]);
}

CASE(errno_in_loops) {
    for (int i = 0; i < n / 4; i++) {
        errno = 0;
        a[i] = strtol(i % 3 ? "12" : "99999999999999999999", NULL, 10);
        bump(&a[i]);
        b[i] = errno;
    }
    errno = 0;
    for (int i = 0; i < n / 4; i++)
        a[i] += !isnan(sqrt(OPAQUE(i == 9 ? -1 : i)));
    int after_sqrt = errno;
    return fopen("/no/such/file", "r") == NULL ? errno * 1000 + after_sqrt : 0;
}

CASE(mathematics) {
    for (int i = 0; i < n / 4; i++) {
        int exponent;
        double x = frexp(sin(a[i]) * exp(b[i] / 100.0) + pow(a[i], 0.3), &exponent);
        a[i] = lround(x * 1e9) + exponent;
    }
    return 0;
}

#pragma STDC FENV_ACCESS ON
NOINLINE static void divide_all(float* quotients, int count) {
    for (int i = 0; i < count; i++)
        quotients[i] = 1.0f / (float)a[i];
}

CASE(rounding_modes_and_flags) {
    static float up[N + 1], nearest[N + 1];
    fesetround(FE_UPWARD);
    divide_all(up, n);
    fesetround(FE_TONEAREST);
    feclearexcept(FE_ALL_EXCEPT);
    divide_all(nearest, n);
    int before = fetestexcept(FE_DIVBYZERO) != 0;
    divide_all(nearest, n + 1);
    int after = fetestexcept(FE_DIVBYZERO) != 0;
    return digest(up, sizeof up) - digest(nearest, sizeof nearest) + 2 * before + after;
}
#pragma STDC FENV_ACCESS OFF

CASE(hidden_library_state) {
    char text[] = "one,two,,three,four,five,six";
    int i = 0;
    srand(7);
    for (char* word = strtok(text, ","); word != NULL; word = strtok(NULL, ","))
        a[i++] = word[1] + rand() % 100;
    for (; i < n / 2; i++)
        b[i] = slow_mix(rand());
    return 0;
}

void library(void) {
    RUN(character_tables);
    RUN(printing_a_triangle);
    RUN(reading_standard_input);
    RUN(writing_and_reading_a_file);
    RUN(strings_on_the_heap);
    RUN(zeroed_and_growing_blocks);
    RUN(fills_and_copies);
    RUN(overlapping_moves_and_large_structs);
    RUN(callbacks_from_the_library);
    RUN(errno_in_loops);
    RUN(mathematics);
    RUN(rounding_modes_and_flags);
    RUN(hidden_library_state);
}
