/* One loop is parallel. The other looks so, and only a profile shows that it is not. */
#include <stdio.h>

enum { COUNT = 3000 };

static unsigned long values[COUNT], previous[COUNT];

int main(int argc, char** argv) {
    (void)argv;
    for (int i = 0; i < COUNT; i++) {
        unsigned long value = i;
        for (int round = 0; round < 50 * argc; round++)
            value = value * value + 7;
        values[i] = value;
        previous[i] = i > 0 ? i - argc : 0;
    }
    for (int i = 0; i < COUNT; i++)
        values[i] += values[previous[i]] / 3;
    printf("%lu\n", values[COUNT - 1]);
}
