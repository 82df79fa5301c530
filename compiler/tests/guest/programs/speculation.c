// What a task does on stale data must vanish; what it does for real must happen once.

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <swarm.h>
#include <unistd.h>

#include "check.h"

#define LINE __attribute__((aligned(SWARM_CACHE_LINE)))

typedef void Action(void);

static LINE volatile int disarmed;
static LINE volatile long data = 5;
static LINE void* volatile block;
static __thread volatile long thread_data = 7;

static void disarm(uint64_t ts) {
    (void)ts;
    dawdle();
    disarmed = 1;
}

static void act_unless_disarmed(uint64_t ts, Action* action) {
    (void)ts;
    if (!disarmed)
        action();
}

// Runs `action` in a task that misspeculates, or if `real`, in one that does not.
static void attempt(Action* action, int real) {
    swarm_enqueue(disarm, real ? 2 : 0, 0, SWARM_NOHASH);
    swarm_enqueue(act_unless_disarmed, 1, 1, SWARM_NOHASH, action);
    swarm_run();
}

static int real;

static void call_null(void) { ((Action*)block)(); }
static void store_wildly(void) { *(volatile long*)(0xdead0000000 + data) = 1; }
static void write_output(void) { CHECK(write(STDOUT_FILENO, "real", 4) == 4); }
static void loop_for_ever(void) {
    for (;;)
        __asm__ __volatile__("");
}
static void leave(void) { exit(42); }
static void free_twice(void) {
    free(block);
    free(block);
}
static void free_once(void) { free(block); }

static void null_call(void) { attempt(call_null, real); }
static void wild_store(void) { attempt(store_wildly, real); }
static void system_call(void) { attempt(write_output, real); }
static void endless_loop(void) { attempt(loop_for_ever, real); }
static void exit_from_task(void) { attempt(leave, real); }
static void double_free(void) {
    block = malloc(8);
    attempt(free_twice, real);
}

static void aborted_free(void) {
    block = strdup("still here");
    attempt(free_once, 0);
    CHECK(strcmp(block, "still here") == 0 && swarm_block_size(block) > 10);
}

static void allocate_and_tell(void) {
    char* fresh = malloc(100);
    swarm_info("%p", (void*)fresh);
}
static void ask_size(void) {
    void* address;
    CHECK(scanf("%p", &address) == 1);
    printf("%zu\n", swarm_block_size(address));
}

// Prints the aborted block's address. Given that as input, a second run prints its size.
static void aborted_allocation(void) {
    static char input[64];
    setvbuf(stdin, input, _IOFBF, sizeof input);
    attempt(allocate_and_tell, real);
    if (ungetc(getchar(), stdin) != EOF)
        ask_size();
}

static void churn(uint64_t ts) {
    volatile char* bytes = malloc(64 + ts % 500);
    CHECK(bytes[0] == 0 && bytes[63] == 0);
    bytes[0] = bytes[63] = 1;
    free((void*)bytes);
}

static void private_allocations(void) {
    for (uint64_t ts = 0; ts < 3000; ts++)
        swarm_enqueue(churn, ts, ts, 0);
    swarm_run();
}

static LINE volatile int children;

static void child(uint64_t ts) { children += (int)ts; }

static void write_spawn_fault(uint64_t ts) {
    data++;
    thread_data++;
    errno++;
    swarm_enqueue(child, ts, 2, SWARM_NOHASH);
    swarm_serialize();
}

static void rerun(void) {
    errno = 0;
    swarm_enqueue(disarm, 0, 0, SWARM_NOHASH);
    swarm_enqueue(write_spawn_fault, 1, 1, SWARM_NOHASH);
    swarm_run();
    CHECK(data == 6 && thread_data == 8 && errno == 1 && children == 1);
}

static LINE volatile double zero = 0, one = 1, three = 3, huge = 1e308;
static struct {
    LINE volatile double value;
} results[200];

static void divide_by_zero(uint64_t ts) { results[ts].value = one / zero; }
static void overflow(uint64_t ts) { results[ts].value = huge * huge; }
static void invalid(void) { results[9].value = zero / zero; }
static void clear_overflow(uint64_t ts) {
    (void)ts;
    CHECK(fetestexcept(FE_DIVBYZERO | FE_OVERFLOW) == (FE_DIVBYZERO | FE_OVERFLOW));
    feclearexcept(FE_OVERFLOW);
}

static void float_flags(void) {
    feclearexcept(FE_ALL_EXCEPT);
    swarm_enqueue(divide_by_zero, 3, 3, 0);
    swarm_enqueue(overflow, 4, 4, 0);
    swarm_enqueue(clear_overflow, 5, 5, 0);
    attempt(invalid, 0);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == (FE_DIVBYZERO | FE_INEXACT));
}

static void divide(uint64_t ts) {
    if (ts == 100) {
        dawdle();
        fesetround(FE_UPWARD);
    }
    results[ts].value = one / three;
}

static void rounding_mode(void) {
    for (uint64_t ts = 0; ts < 200; ts++)
        swarm_enqueue(divide, ts, ts, 0);
    swarm_run();
    for (int ts = 0; ts < 200; ts++)
        CHECK(results[ts].value == (ts < 100 ? 0x1.5555555555555p-2 : 0x1.5555555555556p-2));
    CHECK(fegetround() == FE_UPWARD);
}

static void compute(uint64_t ts) {
    results[ts].value = nearbyint(sin(ts) + exp(one) + pow(three, ts)) + (double)expl(one);
}

static void maths(void) {
    for (uint64_t ts = 0; ts < 200; ts++)
        swarm_enqueue(compute, ts, ts, 0);
    swarm_run();
    CHECK(fabs(results[2].value - 15.718281828) < 1e-6);
}

int main(int argc, char** argv) {
    real = argc > 2;
    SCENARIO(null_call);
    SCENARIO(wild_store);
    SCENARIO(system_call);
    SCENARIO(endless_loop);
    SCENARIO(exit_from_task);
    SCENARIO(double_free);
    SCENARIO(aborted_free);
    SCENARIO(aborted_allocation);
    SCENARIO(private_allocations);
    SCENARIO(rerun);
    SCENARIO(float_flags);
    SCENARIO(rounding_mode);
    SCENARIO(maths);
    return NO_SUCH_SCENARIO;
}
