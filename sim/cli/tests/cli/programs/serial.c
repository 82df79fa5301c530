/* Shows its surroundings, and ends as its first argument says. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
    const char* greeting = getenv("GREETING");
    printf("%s %s ", greeting ? greeting : "unset", argv[argc - 1]);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    fputs("to standard error\n", stderr);
    if (argc > 1 && strcmp(argv[1], "fault") == 0)
        return *(volatile int*)8;
    return argc > 1 ? atoi(argv[1]) : 0;
}
