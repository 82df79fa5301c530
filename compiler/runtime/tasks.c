// What parallelised programs need in place of a single stack.

#include <setjmp.h>
#include <stdlib.h>
#include <swarm.h>

// Variable-length arrays form a list on the heap. Each has this just before it.
struct link {
    void* previous;
    void* block;
};

void* __t4_push(void* top, size_t bytes, size_t alignment) {
    size_t room = alignment > SWARM_CACHE_LINE ? alignment : SWARM_CACHE_LINE;
    char* block = swarm_allocate(room + bytes, room);
    struct link* array = (struct link*)(block + room);
    array[-1] = (struct link){top, block};
    return array;
}

void __t4_pop(struct link* top, void* mark) {
    while (top != mark) {
        struct link link = top[-1];
        swarm_free(link.block);
        top = link.previous;
    }
}

// The linker sends every longjmp here. One that leaves a task ends the parallel region, and the
// main thread makes the jump.

// The main thread's stack is smaller than this, and the tasks' stacks are further from it.
enum { MAIN_STACK_REACH = 1 << 30 };

static _Alignas(SWARM_CACHE_LINE) struct {
    struct __jmp_buf_tag* target;
    int value;
    uintptr_t main_stack_pointer;
} jump;

_Noreturn void __real_siglongjmp(sigjmp_buf target, int value);

_Noreturn void __wrap_siglongjmp(sigjmp_buf target, int value) {
    uintptr_t distance = (uintptr_t)target->__jmpbuf->__sp - jump.main_stack_pointer;
    if (swarm_timestamp() == UINT64_MAX || distance >= MAIN_STACK_REACH)
        __real_siglongjmp(target, value);
    swarm_discard_later_tasks();
    jump.target = target;
    jump.value = value;
    swarm_finish();
}

#define SAME_JUMP __attribute__((alias("__wrap_siglongjmp")))
SAME_JUMP _Noreturn void __wrap_longjmp(sigjmp_buf target, int value);
SAME_JUMP _Noreturn void __wrap__longjmp(sigjmp_buf target, int value);
SAME_JUMP _Noreturn void __wrap___longjmp_chk(sigjmp_buf target, int value);

// Runs a parallel region. Unlike swarm_run, it does not make that the timed part of the program.
void __t4_run(void) {
    jump.main_stack_pointer = (uintptr_t)__builtin_frame_address(0);
    SWARM_IMPL_SERVICE(Run, 0, 0);
    struct __jmp_buf_tag* target = jump.target;
    if (target != NULL) {
        jump.target = NULL;
        __real_siglongjmp(target, jump.value);
    }
}
