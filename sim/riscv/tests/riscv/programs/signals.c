// Handlers, masks and SIGPIPE. It ends by dying of SIGTERM.
#define _GNU_SOURCE
#include "show.h"
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static char other_stack[1 << 16];
static sigjmp_buf escape;

static void report(int signal, siginfo_t* info, void* context) {
    char local;
    int on_other_stack = (size_t)(&local - other_stack) < sizeof other_stack;
    int was_blocked = sigismember(&((ucontext_t*)context)->uc_sigmask, SIGHUP);
    printf("signal %d %d %d %d\n", signal, info->si_signo, on_other_stack, was_blocked);
    fesetround(FE_UPWARD);
}

static void leave(int signal) { siglongjmp(escape, signal); }

static void handle(int signal, int flags) {
    struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | flags};
    sigaction(signal, &action, NULL);
}

int main(void) {
    handle(SIGUSR1, 0);
    SHOW(raise(SIGUSR1));
    SHOW(fegetround() == FE_TONEAREST);

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    SHOW(kill(getpid(), SIGUSR1));
    SHOW(sigpending(&set) + sigismember(&set, SIGUSR1));
    SHOW(sigprocmask(SIG_UNBLOCK, &set, NULL));

    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    handle(SIGTERM, SA_ONSTACK | SA_RESETHAND);
    SHOW(raise(SIGTERM));
    SHOW(raise(SIGCHLD));
    SHOW(signal(SIGKILL, leave));

    int ends[2];
    SHOW(pipe(ends) + close(ends[0]));
    handle(SIGPIPE, 0);
    SHOW(write(ends[1], "x", 1));
    signal(SIGPIPE, SIG_IGN);
    SHOW(write(ends[1], "x", 1));

    signal(SIGABRT, leave);
    if (sigsetjmp(escape, 1) == 0)
        abort();
    puts("survived abort");
    fflush(stdout);
    raise(SIGTERM);
}
