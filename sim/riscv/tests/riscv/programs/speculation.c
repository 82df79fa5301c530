// A chain of tasks, each of which misbehaves if it runs before the one ahead of it has finished.
// With an argument, it calls them in order instead.
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TASKS = 240, PAGE = 4096, STACK = 8 << 20 };

static volatile long finished[TASKS + 1][8] = {{1}};
static volatile double thirds[TASKS][8];
static volatile long* volatile scratch;
static unsigned* code;
static int in_tasks;

static void* map(int protection) {
    return mmap(NULL, PAGE, protection | PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                0);
}

static void misbehave(long step) {
    switch (step % 8) {
    case 0:
        ((void (*)(void))finished)();
        break;
    case 1:
        __asm__ volatile("unimp");
        break;
    case 2:
        dprintf(1, "too early\n");
        break;
    case 3:
        _exit(1);
    case 4:
        *(volatile long*)step = 0;
        break;
    case 5:
        code[0] = 0;
        ((void (*)(void))code)();
        break;
    case 6:
        fesetround(FE_TOWARDZERO);
        feraiseexcept(FE_OVERFLOW);
        break;
    default:
        for (volatile long turns = -1;; turns--)
            ;
    }
}

static void link_in_chain(long timestamp) {
    long step = timestamp / 2;
    if (!finished[step][0]) {
        misbehave(step);
        return;
    }
    *scratch += step;
    if (step % 50 == 10) {
        printf("%ld\n", *scratch);
        munmap((void*)scratch, PAGE);
        scratch = map(0);
    } else if (step % 50 == 20) {
        fesetround(step % 100 == 20 ? FE_UPWARD : FE_DOWNWARD);
    } else if (step % 50 == 30) {
        code[0] = step << 20 | 0x513; // li a0, step
        __asm__ volatile("fence.i" ::: "memory");
    } else if (step % 10 == 4 && in_tasks) {
        // The tops of the next cores' stacks, where their tasks may be spinning.
        for (long core = 1; core < 8; core++)
            madvise((void*)(((long)&step & -PAGE) + core * STACK), PAGE, MADV_DONTNEED);
    }
    finished[step + 1][0] = 1;
}

// It shares no memory with the chain, but depends on its rounding mode and on its code.
static void bystander(long timestamp) {
    long step = timestamp / 2;
    thirds[step][0] = (3 * step + 1) / 3.0 + ((int (*)(void))code)();
}

int main(int argc, char** argv) {
    (void)argv;
    in_tasks = argc == 1;
    scratch = map(0);
    code = map(PROT_EXEC);
    code[0] = 0x513;  // li a0, 0
    code[1] = 0x8067; // ret
    for (long timestamp = 0; timestamp < 2 * TASKS; timestamp++) {
        void (*task)(long) = timestamp % 2 ? bystander : link_in_chain;
        if (!in_tasks) {
            task(timestamp);
        } else {
            register long a0 __asm__("a0") = timestamp;
            __asm__ volatile(".insn s 0x0b, 0, x0, 1(%1)" ::"r"(a0), "r"(task) : "memory");
        }
    }
    if (in_tasks)
        __asm__ volatile(".insn r 0x0b, 7, 0, x0, x0, x0" ::: "memory");
    printf("%d %d\n", fegetround(), fetestexcept(FE_ALL_EXCEPT));
    for (int step = 0; step < TASKS; step++)
        printf("%a\n", thirds[step][0]);
}
