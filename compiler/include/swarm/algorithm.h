// Spawning over ranges, with no task exceeding the machine's limit on children.
#pragma once

#include <algorithm>
#include <iterator>
#include <swarm/api.h>
#include <swarm/impl/counting_iterator.h>

namespace swarm {

using u32it = impl::CountingIterator<uint32_t>;
using u64it = impl::CountingIterator<uint64_t>;

namespace impl {

// Calls fn(ts, element) if it takes a timestamp, and otherwise fn(element).
template <typename Fn, typename Element>
auto visit(int, Fn& fn, Timestamp ts, Element&& element)
    -> decltype(void(fn(ts, std::forward<Element>(element)))) {
    fn(ts, std::forward<Element>(element));
}
template <typename Fn, typename Element> void visit(long, Fn& fn, Timestamp, Element&& element) {
    fn(std::forward<Element>(element));
}

// Stands for a constant timestamp, which spawners need not carry: it is their own.
struct SameTime {};

template <typename Iterator> Timestamp time_of(SameTime, Timestamp ts, Iterator) { return ts; }
template <typename TimeFn, typename Iterator>
Timestamp time_of(TimeFn& time, Timestamp, Iterator position) {
    return time(*position);
}

template <typename Time> using IsTimestamp = std::is_convertible<Time, Timestamp>;

// The flags that a spawner passes on: it is already in the right domain.
constexpr EnqFlags inherited(EnqFlags flags) { return EnqFlags(flags & ~PARENTDOMAIN); }

// A tree of tasks that visits a range, at most `Leaf` elements a task.
template <EnqFlags Flags, size_t Leaf> struct Spawner {
    template <typename Iterator, typename Fn, typename Time>
    void operator()(Timestamp ts, Iterator first, Iterator last, Fn fn, Time time) const {
        size_t count = std::distance(first, last);
        size_t ways = count > 4 * Leaf ? 8 : count > 2 * Leaf ? 4 : 2;
        spawn<Flags>(ways, ts, first, last, fn, time);
    }

    template <EnqFlags ChildFlags, typename Iterator, typename Fn, typename Time>
    SWARM_IMPL_ALWAYS_INLINE static void spawn(size_t ways, Timestamp ts, Iterator first,
                                               Iterator last, Fn& fn, Time& time) {
        size_t count = std::distance(first, last);
        if (count <= Leaf) {
            for (; first != last; ++first)
                impl::visit(0, fn, time_of(time, ts, first), *first);
            return;
        }
        for (size_t share = (count + ways - 1) / ways; count > 0; count -= share) {
            share = std::min(share, count);
            Iterator next = std::next(first, share);
            enqueueLambda(Spawner(), time_of(time, ts, first), ChildFlags | PRODUCER, first, next,
                          fn, time);
            first = next;
        }
    }
};

template <EnqFlags Flags, size_t Leaf, typename Iterator, typename Fn, typename Time>
SWARM_IMPL_ALWAYS_INLINE void spawn_tree(Timestamp ts, Iterator first, Iterator last, Fn& fn,
                                         Time time) {
    static_assert(Leaf > 0, "MaxBaseEnqs must be at least 1");
    using Tree = Spawner<inherited(Flags), (Leaf < max_children ? Leaf : max_children)>;
    Tree::template spawn<Flags>(2, ts, first, last, fn, time);
}

constexpr ptrdiff_t chain_link_elements = 4;
constexpr ptrdiff_t chains_per_thread = 4;

// Visits a few elements, then passes on those that lie `stride` further.
struct ChainLink {
    template <typename Iterator, typename Fn, typename TimeFn, typename HintFn>
    static void spawn(Iterator first, Iterator last, uint32_t stride, Fn fn, TimeFn time,
                      HintFn hint) {
        Hint place = hint(*first);
        enqueueLambda(ChainLink(), time(*first), {place.hint, place.flags | PRODUCER}, first, last,
                      stride, fn, time, hint);
    }

    template <typename Iterator, typename Fn, typename TimeFn, typename HintFn>
    void operator()(Timestamp, Iterator first, Iterator last, uint32_t stride, Fn fn, TimeFn time,
                    HintFn hint) const {
        ptrdiff_t left = last - first;
        if (left > stride)
            spawn(first + stride, last, stride, fn, time, hint);
        for (ptrdiff_t i = 0; i < left && i < chain_link_elements; ++i, ++first)
            impl::visit(0, fn, time(*first), *first);
    }
};

} // namespace impl

// Calls fn(element) or fn(ts, element) for each element; each call may enqueue one task. Up to
// MaxBaseEnqs elements (at most eight) are visited at once, and more by a tree of spawner tasks.
template <EnqFlags Flags = NOHINT, size_t MaxBaseEnqs = max_children, typename Iterator,
          typename Fn>
SWARM_IMPL_ALWAYS_INLINE void enqueue_all(Iterator first, Iterator last, Fn fn, Timestamp ts) {
    impl::spawn_tree<Flags, MaxBaseEnqs>(ts, first, last, fn, impl::SameTime());
}

// The same, at timestamps time(element), which must not decrease along the range.
template <EnqFlags Flags = NOHINT, size_t MaxBaseEnqs = max_children, typename Iterator,
          typename Fn, typename TimeFn>
SWARM_IMPL_ALWAYS_INLINE std::enable_if_t<!impl::IsTimestamp<TimeFn>::value>
enqueue_all(Iterator first, Iterator last, Fn fn, TimeFn time) {
    impl::spawn_tree<Flags, MaxBaseEnqs>(0, first, last, fn, time);
}

// The same, by interleaved chains of spawners, each placed by hint(element). Unlike a tree, it
// keeps only a few spawners waiting, however long the range.
template <typename Iterator, typename Fn, typename TimeFn, typename HintFn>
void enqueue_all(Iterator first, Iterator last, Fn fn, TimeFn time, HintFn hint) {
    constexpr ptrdiff_t link = impl::chain_link_elements;
    ptrdiff_t links = (last - first + link - 1) / link;
    uint32_t chains = std::min<ptrdiff_t>(links, impl::chains_per_thread * num_threads());
    enqueue_all(
        u32it(0), u32it(chains),
        [=](uint32_t chain) {
            impl::ChainLink::spawn(first + chain * link, last, chains * link, fn, time, hint);
        },
        [=](uint32_t chain) mutable { return time(*(first + chain * link)); });
}

namespace impl {

// How many elements before `position` share its cache line, if it points into memory at all.
template <typename Iterator>
auto line_offset(int, Iterator position) -> decltype(size_t(std::addressof(*position))) {
    return uintptr_t(std::addressof(*position)) % SWARM_CACHE_LINE / sizeof(*position);
}
template <typename Iterator> size_t line_offset(long, Iterator) { return 0; }

// Runs body(from, to) at `ts`, as a task for each cache line's worth of the `count` elements at
// `written`, so that no two tasks write one line. The caller gains a single child.
template <EnqFlags Flags, typename Iterator, typename Body>
void for_each_line(Iterator written, size_t count, Timestamp ts, Body body) {
    if (count == 0)
        return;
    constexpr size_t size = sizeof(typename std::iterator_traits<Iterator>::value_type);
    constexpr size_t per_line = size < SWARM_CACHE_LINE ? SWARM_CACHE_LINE / size : 1;
    size_t skew = line_offset(0, written);
    auto spawn_line = [=](Timestamp ts, size_t line) {
        size_t from = std::max(line * per_line, skew) - skew;
        size_t to = std::min((line + 1) * per_line - skew, count);
        enqueueLambda([=](Timestamp) mutable { body(from, to); }, ts, inherited(Flags));
    };
    size_t lines = (skew + count + per_line - 1) / per_line;
    enqueueLambda(Spawner<inherited(Flags), max_children>(), ts, Flags | PRODUCER, u64it(0),
                  u64it(lines), spawn_line, SameTime());
}

} // namespace impl

// Sets every element to `value`, in tasks at `ts`.
template <EnqFlags Flags = NOHINT, typename Iterator, typename T>
void fill(Iterator first, Iterator last, const T& value, Timestamp ts) {
    impl::for_each_line<Flags>(first, last - first, ts, [first, value](size_t from, size_t to) {
        std::fill(first + from, first + to, value);
    });
}

} // namespace swarm
