// Timestamped tasks for C++14 and later, as existing Swarm programs write them.
// docs/writing-tasks.md is the manual.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <swarm.h>
#include <swarm/hooks.h>
#include <swarm/impl/arguments.h>
#include <swarm/impl/hint.h>

#define pls_likely(condition) __builtin_expect(!!(condition), 1)
#define pls_unlikely(condition) __builtin_expect(!!(condition), 0)

namespace swarm {

constexpr uint32_t max_children = SWARM_MAX_CHILDREN;

// Creates the task task(ts, arguments...).
template <typename Result, typename Time, typename... Parameters, typename... Arguments>
SWARM_IMPL_ALWAYS_INLINE void enqueue(Result (*task)(Time, Parameters...), Timestamp ts, Hint hint,
                                      Arguments&&... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Arguments),
                  "enqueue needs one argument for each of the task's parameters after the first");
    using IsDirect = impl::All<
        std::is_void<Result>::value, std::is_same<Time, Timestamp>::value,
        sizeof...(Parameters) <= SWARM_MAX_ARGUMENTS,
        impl::IsDirect<Parameters, typename impl::Kept<Parameters, Arguments>::type>::value...>;
    impl::enqueue_function(IsDirect(), task, ts, hint,
                           impl::convert<typename impl::Kept<Parameters, Arguments>::type>(
                               std::forward<Arguments>(arguments))...);
}

// Creates the task closure(ts, arguments...), with copies of all of them. Given a pointer to a
// closure, it calls the original, which must outlive the task.
template <typename Closure, typename... Arguments>
SWARM_IMPL_ALWAYS_INLINE void enqueueLambda(Closure closure, Timestamp ts, Hint hint,
                                            Arguments... arguments) {
    impl::enqueue_carried(ts, hint, std::move(closure), std::move(arguments)...);
}

template <typename Closure, typename... Arguments>
SWARM_IMPL_ALWAYS_INLINE std::enable_if_t<std::is_class<Closure>::value>
enqueue(Closure closure, Timestamp ts, Hint hint, Arguments... arguments) {
    enqueueLambda(std::move(closure), ts, hint, std::move(arguments)...);
}

// <swarm.h> describes these.
inline void run() { swarm_run(); }
inline void serialize() { swarm_serialize(); }
inline void deepen(Timestamp maxTS = UINT64_MAX) { swarm_deepen_up_to(maxTS); }
inline void undeepen() { swarm_undeepen(); }
inline Timestamp timestamp() { return swarm_timestamp(); }
inline Timestamp superTimestamp() { return swarm_super_timestamp(); }
inline uint32_t tid() { return swarm_tid(); }
inline uint32_t num_threads() { return swarm_num_threads(); }
inline uint32_t tileId() { return swarm_tile_id(); }
inline uint32_t numTiles() { return swarm_num_tiles(); }

inline void info(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    swarm_vinfo(format, arguments);
    va_end(arguments);
}

void setGvt(Timestamp ts) SWARM_IMPL_NOT_MODELLED;

} // namespace swarm
