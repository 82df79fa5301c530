/* faults HOW: the task at timestamp 5 does what it must not. */
#include <stdlib.h>
#include <string.h>
#include <swarm.h>
#include <sys/socket.h>
#include <unistd.h>

static const char* how;
int* volatile nowhere;

__attribute__((noinline)) static void scribble(void) { *nowhere = 1; }

__attribute__((noinline)) static int descend(int depth) {
    volatile int frame[256] = {depth};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void step(uint64_t ts) {
    if (ts != 5)
        return;
    if (strcmp(how, "store") == 0)
        scribble();
    if (strcmp(how, "overflow") == 0)
        descend(0);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "fork") == 0)
        fork();
    if (strcmp(how, "socket") == 0)
        socket(AF_UNIX, SOCK_STREAM, 0);
}

int main(int argc, char** argv) {
    how = argv[argc - 1];
    if (strcmp(how, "overflow-main") == 0)
        descend(0);
    for (int ts = 0; ts < 9; ts++)
        swarm_enqueue(step, ts, ts, 0);
    swarm_run();
}
