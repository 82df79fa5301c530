// The C++ headers.

#define PLS_APP_MAX_ARGS 3

#include <list>
#include <memory>
#include <set>
#include <string>
#include <swarm/algorithm.h>
#include <swarm/aligned.h>
#include <swarm/api.h>
#include <swarm/counter.h>
#include <swarm/impl/transform.h>
#include <swarm/numeric.h>
#include <swarm/rand.h>
#include <vector>

#include "check.h"

using swarm::Timestamp;

static int calls;

enum class Colour : int8_t { red = -3 };
struct Point {
    float x;
    double y;
};
struct alignas(128) Large {
    long values[20];
};

static void narrow(Timestamp ts, uint32_t big, int8_t small, bool flag, Colour colour, int& out) {
    CHECK(ts == 1 && big == 0xf0000000 && small == -5 && flag && colour == Colour::red);
    out++;
}
static void floats(Timestamp, double a, float b, Point point) {
    CHECK(a == 2 && b == 0.25f && point.x == 1.5f && point.y == -8);
    calls++;
}
static void many(Timestamp, char a, short b, int c, long d, float e, char f, double g, int h) {
    CHECK(a == 1 && b == -2 && c == 3 && d == -4 && e == 5 && f == 6 && g == 7 && h == -8);
    calls++;
}
static void large(Timestamp, const Large& copy, const Large& original) {
    CHECK(copy.values[19] == 1 && original.values[19] == 2 && uintptr_t(&copy) % 128 == 0);
    calls++;
}
static void owning(Timestamp, std::string text, std::unique_ptr<int> one,
                   std::shared_ptr<int> two) {
    CHECK(text == "too long for the small-string buffer" && *one == 1 && *two == 2);
    calls++;
}
template <int Step, typename T> static void stepping(Timestamp ts, T value) noexcept {
    calls++;
    if (value < 2)
        swarm::enqueue(stepping<Step, T>, ts, SAMETASK | SAMEHINT, value + Step);
}

static void arguments() {
    auto shared = std::make_shared<int>(2);
    Large object{};
    object.values[19] = 1;
    int tile = 3;
    swarm::enqueue(narrow, 1, {tile, NOHASH | SUBDOMAIN}, 0xf0000000, -5, true, Colour::red, calls);
    swarm::enqueue(floats, 2, swarm::Hint::cacheLine(&calls), 2, 0.25f, Point{1.5f, -8});
    swarm::enqueue(many, 3, EnqFlags::NOHINT, 1, -2, 3, -4, 5, 6, 7, -8);
    swarm::enqueue(large, 4, 0, object, std::cref(object));
    swarm::enqueue(owning, 5, 0, "too long for the small-string buffer", std::make_unique<int>(1),
                   shared);
    swarm::enqueue(stepping<1, int>, 6, 0, 0);
    swarm::enqueue(stepping<1, double>, 6, 0, 0);
    object.values[19] = 2;
    swarm::run();
    CHECK(calls == 11 && shared.use_count() == 1);
}

static void lambdas() {
    std::string log;
    std::string word = "boxed ";
    auto kept = [&log, count = 0](Timestamp) mutable { log += std::to_string(++count); };
    swarm::enqueueLambda(&kept, 4, NOHINT);
    swarm::enqueueLambda(&kept, 5, NOHINT);
    swarm::enqueueLambda([&log, word](Timestamp) { log += word; }, 2, NOHINT);
    swarm::enqueueLambda([&](Timestamp ts, auto c) { log.append(ts, c); }, 3, NOHINT, '-');
    swarm::enqueue([](Timestamp, std::string& out) { out += "empty "; }, 1, 0, std::ref(log));
    swarm::run();
    CHECK(log == "empty boxed ---12");
}

static swarm::aligned<int> visits[3000];

static void visit(Timestamp ts, uint32_t element, Timestamp expected) {
    CHECK(ts == expected);
    visits[element]++;
}

static void expect_visited_once(uint32_t count) {
    swarm::run();
    for (uint32_t element = 0; element < 3000; element++)
        CHECK(std::exchange(visits[element].value, 0) == (element < count));
}

// Inside a task that is not the earliest, where a ninth child would be counted.
template <typename Body> static void speculatively(Body body) {
    swarm::enqueueLambda([](Timestamp) { dawdle(); }, 0, {0, NOHASH});
    swarm::enqueueLambda([=](Timestamp) { body(); }, 1, {1, NOHASH});
}

static void ranges() {
    auto constant = [](Timestamp ts, uint32_t element) {
        swarm::enqueue(visit, ts, element, element, 7);
    };
    auto time = [](uint32_t element) { return 5 + element / 3; };
    auto rising = [=](Timestamp ts, uint32_t element) {
        swarm::enqueue(visit, ts, element, element, time(element));
    };
    auto untimed = [](uint32_t element) { swarm::enqueue(visit, 9, element, element, 9); };
    for (uint32_t count : {0, 1, 8, 9, 17, 33, 65, 2999}) {
        swarm::u32it first(0), last(count);
        speculatively([=] { swarm::enqueue_all(first, last, constant, 7); });
        expect_visited_once(count);
        speculatively([=] { swarm::enqueue_all<SAMEHINT, 3>(first, last, rising, time); });
        expect_visited_once(count);
        speculatively([=] { swarm::enqueue_all(first, last, rising, time, time); });
        expect_visited_once(count);
        std::list<uint32_t> list(first, last);
        speculatively(
            [&] { swarm::enqueue_all<NOHINT, 20>(list.begin(), list.end(), untimed, 2); });
        expect_visited_once(count);
    }
}

static void algorithms() {
    for (size_t count : {0, 1, 15, 1000}) {
        std::vector<int> numbers(count + 6, -1);
        std::vector<std::string> words(count);
        std::vector<bool> bits(count);
        std::string joined = "unset", expected;
        auto first = numbers.begin() + 3, last = numbers.end() - 3;
        auto spell = [](uint64_t number) { return std::to_string(number); };
        speculatively([&] {
            swarm::fill(first, last, 4, 1);
            swarm::fill<SAMEHINT>(bits.begin(), bits.end(), true, 1);
            swarm::transform(swarm::u64it(0), swarm::u64it(count), words.begin(), spell, 2);
            swarm::reduce(words.begin(), words.end(), std::string(), std::plus<>(), 3,
                          [&](Timestamp ts, std::string all) { joined = spell(ts) + ":" + all; });
        });
        swarm::run();
        for (size_t i = 0; i < count; i++)
            expected += spell(i);
        CHECK(joined == "3:" + expected && bits == std::vector<bool>(count, true));
        CHECK(std::count(first, last, 4) == last - first && first[-1] == -1 && *last == -1);
    }
}

static swarm::ParallelCounter<long> counter;
static swarm::aligned<uint64_t> draws[500];

static void per_thread() {
    for (uint64_t i = 0; i < 500; i++) {
        auto count_and_draw = [](Timestamp ts) {
            counter += ts;
            ++counter;
            draws[ts] = swarm::rand64();
        };
        swarm::enqueueLambda(count_and_draw, i, i);
    }
    swarm::run();
    CHECK(counter.reduce() == 500 * 501 / 2);
    CHECK(std::set<uint64_t>(draws, draws + 500).size() == 500);
}

static void queries() {
    auto task = [](Timestamp) {
        swarm::serialize();
        zsim_heartbeat();
        Timestamp before = swarm::timestamp();
        swarm::deepen();
        swarm::info("%lu %lu %lu", before, swarm::timestamp(), swarm::superTimestamp());
        swarm::undeepen();
        CHECK(swarm::tid() < swarm::num_threads() && swarm::tileId() < swarm::numTiles());
        CHECK(!sim_in_ff());
    };
    CHECK(sim_in_ff());
    swarm::enqueueLambda(task, 9, NOHINT);
    swarm::run();
    CHECK(sim_in_ff());
}

// The operands' types differ from the value's, as they mostly do.
static void aligned_arithmetic() {
    swarm::aligned<uint64_t> count;
    swarm::aligned<double> real = 3;
    count += 7, count -= 1u, count *= 4, count /= short(2), count++, --count, count |= 1;
    real += 1, real *= 0.5f, real += real, real -= count;
    CHECK(count == 13 && real == -9 && count + 1 == 14 && real < count && sizeof count == 64);
}

static void end_handler() {
    sim_register_end_handler([] { printf("%d calls\n", calls); });
    swarm::enqueue(stepping<1, int>, 0, 0, 0);
    swarm::run();
}

static void operator_new() {
    CHECK(swarm_block_size(new int[100]) >= 400);
    try {
        swarm_block_size(::operator new(SIZE_MAX / 2));
        CHECK(false);
    } catch (const std::bad_alloc&) {
    }
}

int main(int argc, char** argv) {
    SCENARIO(arguments);
    SCENARIO(lambdas);
    SCENARIO(ranges);
    SCENARIO(algorithms);
    SCENARIO(per_thread);
    SCENARIO(queries);
    SCENARIO(aligned_arithmetic);
    SCENARIO(end_handler);
    SCENARIO(operator_new);
    return NO_SUCH_SCENARIO;
}
