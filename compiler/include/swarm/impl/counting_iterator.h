// An iterator over consecutive integers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace swarm {
namespace impl {

template <typename T> class CountingIterator {
    using Self = CountingIterator;
    T value;

  public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = T;

    CountingIterator(T value = 0) : value(value) {}

    T operator*() const { return value; }
    T operator[](difference_type steps) const { return value + steps; }

    Self& operator+=(difference_type steps) { return *this = *this + steps; }
    Self& operator-=(difference_type steps) { return *this = *this - steps; }
    Self& operator++() { return *this += 1; }
    Self& operator--() { return *this -= 1; }
    Self operator++(int) { return value++; }
    Self operator--(int) { return value--; }

    friend Self operator+(Self a, difference_type steps) { return a.value + steps; }
    friend Self operator+(difference_type steps, Self a) { return a.value + steps; }
    friend Self operator-(Self a, difference_type steps) { return a.value - steps; }
    friend difference_type operator-(Self a, Self b) { return uint64_t(a.value) - b.value; }

    friend bool operator==(Self a, Self b) { return a.value == b.value; }
    friend bool operator!=(Self a, Self b) { return a.value != b.value; }
    friend bool operator<(Self a, Self b) { return a.value < b.value; }
    friend bool operator>(Self a, Self b) { return a.value > b.value; }
    friend bool operator<=(Self a, Self b) { return a.value <= b.value; }
    friend bool operator>=(Self a, Self b) { return a.value >= b.value; }
};

} // namespace impl
} // namespace swarm
