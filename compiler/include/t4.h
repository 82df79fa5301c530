/* Advice to t4cc on where to make tasks; docs/compiling.md is the manual. None of it changes what a
 * program does, and other compilers ignore it: copy this file beside your source to use them. */
#pragma once

#ifdef __T4CC__

static __inline__ __attribute__((__unused__, __nothrow__)) int __t4_task_follows(void) { return 0; }

/* T4_TASK { statements } makes the statements a task of their own. It has an `else` so that it
 * cannot take one of the program's. */
#define T4_TASK                                                                                    \
    _Pragma("clang diagnostic push")                                                               \
        _Pragma("clang diagnostic ignored \"-Wdangling-else\"") if (__t4_task_follows()) {}        \
    else _Pragma("clang diagnostic pop")

/* Before a function's definition: keeps it, and everything that it calls, in one task. */
#define T4_SERIAL __attribute__((__annotate__("t4.serial")))

/* Before a loop: keeps it, and everything in it, in one task. */
#define T4_SERIAL_LOOP _Pragma("clang loop pipeline(disable)")

#else

#define T4_TASK
#define T4_SERIAL
#define T4_SERIAL_LOOP

#endif
