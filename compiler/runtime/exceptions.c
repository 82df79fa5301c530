// The exception that is on its way from one task to a handler in another
// (src/passes/exceptions.rs).

#include <swarm.h>
#include <unwind.h>

// Many tasks read it, so it has a line to itself.
_Alignas(
    SWARM_CACHE_LINE) struct _Unwind_Exception* __t4_exception[SWARM_CACHE_LINE / sizeof(void*)];

void* __cxa_begin_catch(void* exception);
_Noreturn void terminate(void) __asm__("_ZSt9terminatev");

_Noreturn void __t4_rethrow(void) {
    struct _Unwind_Exception* exception = __t4_exception[0];
    __t4_exception[0] = NULL;
    _Unwind_RaiseException(exception);
    // Nothing handles it.
    __cxa_begin_catch(exception);
    terminate();
}
