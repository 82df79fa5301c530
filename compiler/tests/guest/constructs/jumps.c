// Leaving by longjmp, by exit and by signals. The second argument picks how the program ends.

#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "case.h"

static jmp_buf outer, inner;

NOINLINE static void bump_until(int last, jmp_buf target) {
    for (int i = 0; i < n; i++) {
        bump(&a[i]);
        if (i == last)
            longjmp(target, i);
        bump(&b[i]);
    }
}

CASE(setjmp_without_a_jump) {
    if (setjmp(outer) != 0)
        return 1;
    for (int i = 0; i < n; i++)
        a[i] += slow_mix(b[i]);
    bump_until(-1, outer);
    return a[n - 1];
}

CASE(jump_out_of_a_loop) {
    switch (setjmp(outer)) {
    case 0:
        bump_until(OPAQUE(40), outer);
        bump_all(b, n);
        return 0;
    case 40:
        bump_all(a, n);
        return a[41];
    default:
        return 1;
    }
}

CASE(jump_from_the_same_function) {
    volatile int reached = 0;
    if (setjmp(outer) == 0)
        for (int i = 0; i < n; i++) {
            reached = i;
            bump(&a[i]);
            if (i > 20 && a[i] % 5 == 0)
                longjmp(outer, 0);
        }
    return reached;
}

CASE(jump_again_and_again) {
    volatile int tries = 0;
    Word kept[4] = {a[0], a[1], a[2], a[3]};
    setjmp(outer);
    if (++tries < 6)
        bump_until(tries * 7, outer);
    return tries + digest(kept, sizeof kept);
}

NOINLINE static Word descend(int depth) {
    Word local[2] = {depth, a[depth]};
    bump_all(local, 2);
    if (depth == 0)
        bump_until(3, outer);
    else
        b[depth] = descend(depth - 1);
    return local[1];
}

CASE(jump_out_of_recursion) {
    if (setjmp(outer) == 0)
        return descend(OPAQUE(12));
    return 5;
}

NOINLINE static Word guarded(int i) {
    jmp_buf own;
    if (setjmp(own) != 0)
        return 1000 + i;
    bump_until(i % 3 ? i : -1, i == 7 ? outer : own);
    return i;
}

CASE(setjmp_in_every_iteration) {
    if (setjmp(outer) == 0)
        for (int i = 0; i < n; i++)
            b[i] = guarded(i);
    return 0;
}

NOINLINE static void pass_it_on(void) {
    if (setjmp(inner) == 0)
        bump_until(OPAQUE(10), inner);
    bump_until(OPAQUE(20), outer);
}

CASE(nested_targets) {
    void (*volatile indirect)(void) = pass_it_on;
    if (setjmp(outer) == 0)
        indirect();
    return 0;
}

NOINLINE static int compare_or_jump(const void* left, const void* right) {
    if (++b[N] == 30)
        bump_until(5, outer);
    return (int)*(const Word*)left - (int)*(const Word*)right;
}

CASE(jump_through_the_library) {
    if (setjmp(outer) == 0)
        for (int part = 0; part < n; part += 8)
            qsort(a + part, 8, sizeof *a, compare_or_jump);
    return 0;
}

static sigjmp_buf after_signal;

static void on_signal(int number) {
    bump_all(b, n / 8);
    if (number == SIGUSR2)
        siglongjmp(after_signal, 1);
}

CASE(signal_handlers) {
    signal(SIGUSR1, on_signal);
    signal(SIGUSR2, on_signal);
    if (sigsetjmp(after_signal, 1) == 0)
        for (int i = 0; i < n; i++) {
            a[i] += b[1];
            if (i % 20 == 10)
                raise(i < 60 ? SIGUSR1 : SIGUSR2);
        }
    return 0;
}

static void at_exit(void) {
    bump_all(a, n);
    printf("at exit: %d %d\n", (int)digest(a, sizeof a), (int)digest(b, sizeof b));
}

NOINLINE static void end_by(const char* how) {
    fflush(stdout);
    if (strcmp(how, "_exit") == 0)
        _exit(4);
    if (strcmp(how, "fault") == 0)
        *(volatile int*)(intptr_t)zero = 1;
    assert(strcmp(how, "assert") != 0);
    exit(3);
}

NOINLINE static void end_from_depth(int depth, const char* how) {
    for (int i = 0; i < OPAQUE(5); i++) {
        bump(&a[depth * 5 + i]);
        printf("%d.%d ", depth, i);
        if (i == 2)
            depth == 0 ? end_by(how) : end_from_depth(depth - 1, how);
        bump(&b[i]);
    }
}

int main(int argc, char** argv) {
    choose_cases(argc, argv);
    atexit(at_exit);
    RUN(setjmp_without_a_jump);
    RUN(jump_out_of_a_loop);
    RUN(jump_from_the_same_function);
    RUN(jump_again_and_again);
    RUN(jump_out_of_recursion);
    RUN(setjmp_in_every_iteration);
    RUN(nested_targets);
    RUN(jump_through_the_library);
    RUN(signal_handlers);
    end_from_depth(OPAQUE(3), argc > 2 ? argv[2] : "exit");
    puts("not reached");
}
