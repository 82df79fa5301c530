// How C++ values reach a task through five integer registers. There are three ways:
//   directly: integers, enumerations, pointers and references, as the calling convention has them;
//   packed:   other plain data, as bytes that a runner unpacks;
//   boxed:    anything else, in a heap block that a runner frees after the call.
#pragma once

#include <cstdlib>
#include <functional>
#include <new>
#include <swarm/impl/hint.h>
#include <tuple>
#include <type_traits>
#include <utility>

#define SWARM_IMPL_ALWAYS_INLINE inline __attribute__((__always_inline__))

namespace swarm {
namespace impl {

constexpr size_t word_bytes = sizeof(uint64_t);
constexpr size_t register_bytes = SWARM_MAX_ARGUMENTS * word_bytes;

struct Words {
    uint64_t at[SWARM_MAX_ARGUMENTS];
};

template <bool... Conditions>
using All = std::is_same<std::integer_sequence<bool, true, Conditions...>,
                         std::integer_sequence<bool, Conditions..., true>>;

template <size_t Count, typename Function>
SWARM_IMPL_ALWAYS_INLINE void enqueue_words(Function* function, Timestamp ts, Hint hint,
                                            const Words& words) {
    swarm_impl_enqueue(Count, reinterpret_cast<uintptr_t>(function), ts, hint.hint, hint.flags,
                       words.at[0], words.at[1], words.at[2], words.at[3], words.at[4]);
}

// What a task keeps for a parameter. A `const T&` gets a copy, since the argument may be on the
// parent's stack; `T&`, std::cref and types that cannot be copied get the reference.

template <typename Argument> struct IsReferenceWrapper : std::false_type {};
template <typename T> struct IsReferenceWrapper<std::reference_wrapper<T>> : std::true_type {};

template <typename Parameter, typename Argument> struct Kept {
    using type = std::decay_t<Parameter>;
};
template <typename T, typename Argument> struct Kept<T&, Argument> {
    static constexpr bool copied = std::is_const<T>::value &&
                                   std::is_copy_constructible<T>::value &&
                                   !IsReferenceWrapper<std::decay_t<Argument>>::value;
    using type = std::conditional_t<copied, std::remove_const_t<T>, std::reference_wrapper<T>>;
};

// Converts as passing an argument does, which is stricter than a cast.
template <typename To, typename From> SWARM_IMPL_ALWAYS_INLINE To convert(From&& value) {
    return std::forward<From>(value);
}

// Direct arguments.

template <typename Parameter, typename Value>
struct IsDirect
    : std::integral_constant<bool,
                             !std::is_reference<Parameter>::value && sizeof(Value) <= word_bytes &&
                                 (std::is_integral<Value>::value || std::is_enum<Value>::value ||
                                  std::is_pointer<Value>::value)> {};
template <typename T> struct IsDirect<T&, std::reference_wrapper<T>> : std::true_type {};

// RISC-V passes 32-bit values sign-extended, even unsigned ones.
template <typename T> SWARM_IMPL_ALWAYS_INLINE uint64_t to_word(T value) {
    return sizeof(T) == sizeof(int32_t) ? uint64_t(int32_t(value)) : uint64_t(value);
}
template <typename T> SWARM_IMPL_ALWAYS_INLINE uint64_t to_word(T* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
}
template <typename T> SWARM_IMPL_ALWAYS_INLINE uint64_t to_word(std::reference_wrapper<T> object) {
    return to_word(std::addressof(object.get()));
}

// Packed and boxed arguments. The first value is the callable.

// Programs are linked at low addresses, so a function pointer takes only half a register.
template <typename Function> struct ShortPointer;
template <typename Result, typename... Parameters> struct ShortPointer<Result(Parameters...)> {
    uint32_t address;

    template <typename... Values> void operator()(Values&&... values) const {
        reinterpret_cast<Result (*)(Parameters...)>(address)(std::forward<Values>(values)...);
    }
};

// A runner's values are its own, so it may move them, unless the callee wants an lvalue.
template <typename Callable, typename... Values>
SWARM_IMPL_ALWAYS_INLINE auto call_preferring_moves(int, Callable& callable, Timestamp ts,
                                                    Values&... values)
    -> decltype(void(callable(ts, std::move(values)...))) {
    callable(ts, std::move(values)...);
}
template <typename Callable, typename... Values>
SWARM_IMPL_ALWAYS_INLINE void call_preferring_moves(long, Callable& callable, Timestamp ts,
                                                    Values&... values) {
    callable(ts, values...);
}

template <typename Callable, typename... Values>
SWARM_IMPL_ALWAYS_INLINE void call(Timestamp ts, Callable& callable, Values&... values) {
    call_preferring_moves(0, callable, ts, values...);
}
template <typename Callable, typename... Values>
SWARM_IMPL_ALWAYS_INLINE void call(Timestamp ts, Callable*& callable, Values&... values) {
    call_preferring_moves(0, *callable, ts, values...);
}

template <typename T> constexpr size_t packed_size = std::is_empty<T>::value ? 0 : sizeof(T);

// A value rebuilt from its bytes. Closures have no default constructor, hence the union.
template <typename T> union Unpacked {
    T value;

    SWARM_IMPL_ALWAYS_INLINE Unpacked(const Words& words, size_t offset) {
        __builtin_memcpy(static_cast<void*>(std::addressof(value)),
                         reinterpret_cast<const char*>(&words) + offset, packed_size<T>);
    }
    SWARM_IMPL_ALWAYS_INLINE T& get() { return value; }
};

template <typename Indices, typename... Values> struct Carrier;
template <size_t... Index, typename... Values>
struct Carrier<std::index_sequence<Index...>, Values...> {
    static constexpr size_t bytes_before(size_t index, size_t granule) {
        size_t bytes = 0;
        const size_t sizes[] = {packed_size<Values>...};
        for (size_t i = 0; i < index; i++)
            bytes += (sizes[i] + granule - 1) / granule * granule;
        return bytes;
    }

    // Values that start their own registers need no shifts, so share registers only if need be.
    static constexpr size_t offset(size_t index) {
        bool roomy = bytes_before(sizeof...(Values), word_bytes) <= register_bytes;
        return bytes_before(index, roomy ? word_bytes : 1);
    }
    template <size_t I> using Offset = std::integral_constant<size_t, offset(I)>;

    using IsPacked = All<(offset(sizeof...(Values)) <= register_bytes),
                         std::is_trivially_copy_constructible<Values>::value...,
                         std::is_trivially_destructible<Values>::value...>;

    static void run_packed(Timestamp ts, uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                           uint64_t e) {
        const Words words{{a, b, c, d, e}};
        call(ts, Unpacked<Values>(words, Offset<Index>::value).get()...);
    }

    SWARM_IMPL_ALWAYS_INLINE static void enqueue(std::true_type, Timestamp ts, Hint hint,
                                                 Values&... values) {
        Words words{};
        char* bytes = reinterpret_cast<char*>(&words);
        (void)std::initializer_list<void*>{__builtin_memcpy(
            bytes + Offset<Index>::value, std::addressof(values), packed_size<Values>)...};
        constexpr size_t count = (offset(sizeof...(Values)) + word_bytes - 1) / word_bytes;
        enqueue_words<count>(run_packed, ts, hint, words);
    }

    using Box = std::tuple<Values...>;

    static void run_boxed(Timestamp ts, Box* box) {
        call(ts, std::get<Index>(*box)...);
        box->~Box();
        swarm_free(box);
    }

    SWARM_IMPL_ALWAYS_INLINE static void enqueue(std::false_type, Timestamp ts, Hint hint,
                                                 Values&... values) {
        // Not `new`: a program's own allocator would make every boxed task conflict.
        void* block = swarm_allocate(sizeof(Box), alignof(Box));
        if (block == nullptr)
            std::abort();
        enqueue_words<1>(run_boxed, ts, hint, {{to_word(new (block) Box(std::move(values)...))}});
    }
};

template <typename... Values>
SWARM_IMPL_ALWAYS_INLINE void enqueue_carried(Timestamp ts, Hint hint, Values... values) {
    using Chosen = Carrier<std::index_sequence_for<Values...>, Values...>;
    // The parent's runner may be another one, even if its function is the same.
    hint.flags = EnqFlags(hint.flags & ~SAMETASK);
    Chosen::enqueue(typename Chosen::IsPacked(), ts, hint, values...);
}

template <typename Function, typename... Values>
SWARM_IMPL_ALWAYS_INLINE void enqueue_function(std::true_type /* direct */, Function* function,
                                               Timestamp ts, Hint hint, Values... values) {
    enqueue_words<sizeof...(Values)>(function, ts, hint, {{to_word(values)...}});
}
template <typename Function, typename... Values>
SWARM_IMPL_ALWAYS_INLINE void enqueue_function(std::false_type /* direct */, Function* function,
                                               Timestamp ts, Hint hint, Values... values) {
    enqueue_carried(ts, hint, ShortPointer<Function>{uint32_t(to_word(function))},
                    std::move(values)...);
}

} // namespace impl
} // namespace swarm
