// Streams, sorting, allocation, libm in every rounding mode, setjmp, thread-local data and atomics.
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;
static _Thread_local int calls = 5;
static atomic_int counter;

static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

static void descend(int depth) {
    calls++;
    if (depth == 1000)
        longjmp(escape, depth);
    if (depth < 2000)
        descend(depth + 1);
    calls--;
}

static void farewell(void) { puts("at exit"); }

static void mathematics(void) {
    const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int mode = 0; mode < 4; mode++) {
        fesetround(modes[mode]);
        for (volatile double x = -2.75; x < 900; x = x * (x < 1 ? 1 : 3) + 1.1) {
            feclearexcept(FE_ALL_EXCEPT);
            printf("%a %a %a %a %a ", sin(x), exp(x), log(x), pow(x, 2.5), tgamma(x));
            printf("%a %a %ld %La ", cosf((float)x), sqrt(x), lrint(x), cbrtl(x));
            printf("%.17g %x\n", fmod(x, 0.3), fetestexcept(FE_ALL_EXCEPT));
        }
    }
    fesetround(FE_TONEAREST);
}

int main(int argc, char** argv) {
    atexit(farewell);
    printf("%d [%s]\n", argc, argv[2]);

    int numbers[8], count = 0;
    while (count < 8 && scanf("%d ", &numbers[count]) == 1)
        count++;
    qsort(numbers, count, sizeof *numbers, compare);
    for (int i = 0; i < count; i++)
        printf("%d %d\n", numbers[i], atomic_fetch_add(&counter, numbers[i]));
    char line[64];
    while (fgets(line, sizeof line, stdin))
        printf("[%s]\n", line);

    char* block = NULL;
    for (size_t size = 1; size < 40 << 20; size *= 3) {
        block = realloc(block, size);
        block[size - 1] = (char)size;
        printf("%d ", block[(size + 2) / 3 - 1]);
    }
    free(block);

    mathematics();
    if (setjmp(escape) == 0)
        descend(0);
    printf("%d calls\n", calls);
    return 42;
}
