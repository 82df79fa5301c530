// A value alone in its cache line, so that its neighbours' tasks never conflict with its own.
#pragma once

#include <swarm/impl/abi.h>

namespace swarm {

// Arithmetic and comparisons come through the conversion.
template <typename T> struct alignas(SWARM_CACHE_LINE) aligned {
    T value;

    constexpr aligned() : value() {}
    constexpr aligned(const T& value) : value(value) {}

    operator T&() { return value; }
    constexpr operator const T&() const { return value; }

    // Templates, or else `+= 1` on an unsigned value is as close to the built-in operator.
    template <typename U> aligned& operator+=(const U& other) { return value += other, *this; }
    template <typename U> aligned& operator-=(const U& other) { return value -= other, *this; }
    template <typename U> aligned& operator*=(const U& other) { return value *= other, *this; }
    template <typename U> aligned& operator/=(const U& other) { return value /= other, *this; }
};

} // namespace swarm
