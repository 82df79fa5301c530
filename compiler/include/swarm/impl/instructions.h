/* The task instructions as inline assembly. Programs use <swarm.h>. */
#pragma once

#include <stdint.h>
#include <swarm/impl/abi.h>

#define SWARM_IMPL_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

/* Any instruction but enqueue, for its effect or for its result. */
#define SWARM_IMPL_SERVICE(name, rs1, rs2)                                                         \
    __asm__ __volatile__(".insn r %0, %1, %2, zero, %z3, %z4" ::"i"(SWARM_ABI_OPCODE),             \
                         "i"(SWARM_ABI_SERVICE_FUNCT3), "i"(SWARM_ABI_SERVICE_##name), "rJ"(rs1),  \
                         "rJ"(rs2)                                                                 \
                         : "memory")
#define SWARM_IMPL_QUERY(name, rs1, rs2)                                                           \
    __extension__({                                                                                \
        uint64_t rd;                                                                               \
        __asm__ __volatile__(".insn r %1, %2, %3, %0, %z4, %z5"                                    \
                             : "=r"(rd)                                                            \
                             : "i"(SWARM_ABI_OPCODE), "i"(SWARM_ABI_SERVICE_FUNCT3),               \
                               "i"(SWARM_ABI_SERVICE_##name), "rJ"(rs1), "rJ"(rs2)                 \
                             : "memory");                                                          \
        rd;                                                                                        \
    })

/* Leaves an ELF note. It sits in the code that calls for it, so unused functions leave none. */
#define SWARM_IMPL_NOTE(name)                                                                      \
    __asm__ __volatile__(".pushsection .note.swarm, \"a\", @note\n"                                \
                         ".balign 4\n"                                                             \
                         ".4byte %0, 0, %1\n"                                                      \
                         ".asciz \"" SWARM_ABI_NOTE_OWNER "\"\n"                                   \
                         ".balign 4\n"                                                             \
                         ".popsection" ::"i"(sizeof SWARM_ABI_NOTE_OWNER),                         \
                         "i"(SWARM_ABI_NOTE_##name))

#define SWARM_IMPL_ENQUEUE(count, immediate, ...)                                                  \
    __asm__ __volatile__(".insn s %0, %1, %z4, %2(%z3)" ::"i"(SWARM_ABI_OPCODE), "i"(count),       \
                         "i"(immediate), "rJ"(function), "rJ"(hint), __VA_ARGS__                   \
                         : "memory")

#define SWARM_IMPL_ENQUEUE_CASE(count, ...)                                                        \
    case count:                                                                                    \
        if (__builtin_constant_p(flags) && flags < SWARM_ABI_FLAGS_IN_REGISTER)                    \
            SWARM_IMPL_ENQUEUE(count, flags, __VA_ARGS__);                                         \
        else                                                                                       \
            SWARM_IMPL_ENQUEUE(count, SWARM_ABI_FLAGS_IN_REGISTER, "r"(a6), __VA_ARGS__);          \
        break

/* Enqueues with the first `count` arguments. With a constant count and flags, it folds to one
 * instruction. */
SWARM_IMPL_INLINE void swarm_impl_enqueue(unsigned count, uintptr_t function, uint64_t timestamp,
                                          uint64_t hint, uint64_t flags, uint64_t first,
                                          uint64_t second, uint64_t third, uint64_t fourth,
                                          uint64_t fifth) {
    register uint64_t a0 __asm__("a0") = timestamp;
    register uint64_t a1 __asm__("a1") = first;
    register uint64_t a2 __asm__("a2") = second;
    register uint64_t a3 __asm__("a3") = third;
    register uint64_t a4 __asm__("a4") = fourth;
    register uint64_t a5 __asm__("a5") = fifth;
    register uint64_t a6 __asm__("a6") = flags;
    /* The machine supplies the function, so spare the instructions that would load it. */
    if (__builtin_constant_p(flags) && (flags & SWARM_ABI_FLAG_SAMETASK))
        function = 0;
    switch (count) {
        SWARM_IMPL_ENQUEUE_CASE(0, "r"(a0));
        SWARM_IMPL_ENQUEUE_CASE(1, "r"(a0), "r"(a1));
        SWARM_IMPL_ENQUEUE_CASE(2, "r"(a0), "r"(a1), "r"(a2));
        SWARM_IMPL_ENQUEUE_CASE(3, "r"(a0), "r"(a1), "r"(a2), "r"(a3));
        SWARM_IMPL_ENQUEUE_CASE(4, "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(a4));
        SWARM_IMPL_ENQUEUE_CASE(5, "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5));
    }
}

/* Counts the arguments of swarm_enqueue, and pads them to five with zeroes. */
#define SWARM_IMPL_ENQUEUE_PADDED(function, timestamp, hint, flags, a, b, c, d, e, ...)            \
    (uintptr_t)(function), timestamp, hint, flags, SWARM_IMPL_WORD(a), SWARM_IMPL_WORD(b),         \
        SWARM_IMPL_WORD(c), SWARM_IMPL_WORD(d), SWARM_IMPL_WORD(e)
#define SWARM_IMPL_ENQUEUE_COUNT(function, timestamp, hint, flags, a, b, c, d, e, f, count, ...)   \
    count
#define SWARM_IMPL_TOO_MANY swarm_enqueue_takes_at_most_five_arguments

/* A floating-point argument would be truncated, and then looked for in the wrong register. */
#define SWARM_IMPL_WORD(value)                                                                     \
    __extension__({                                                                                \
        _Static_assert(__builtin_classify_type(value) != __builtin_classify_type(0.0),             \
                       "swarm_enqueue passes only integers and pointers");                         \
        (uint64_t)(value);                                                                         \
    })

#define SWARM_IMPL_NOT_MODELLED __attribute__((__unavailable__("swarmsim does not model it")))
