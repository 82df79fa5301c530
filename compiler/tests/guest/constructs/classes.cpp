// C++: virtual calls, constructors and destructors, containers and exceptions.

#include <algorithm>
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "case.h"

namespace {

// Writes its birth and death into one running digest, so that their order shows.
struct Tracked {
    Word id;
    explicit Tracked(Word id) : id(id) { note(1); }
    Tracked(const Tracked& other) : id(other.id + 100) { note(2); }
    ~Tracked() { note(3 + std::uncaught_exceptions()); }
    NOINLINE void note(Word event) const { b[N] = pure_mix(b[N], id * 8 + event); }
};

struct Global {
    std::vector<Word> table;
    Global() : table(40, 2) {
        bump_all(table.data(), table.size());
        std::cout << "constructed " << table.back() << '\n';
    }
    ~Global() {
        bump_all(table.data(), table.size());
        std::cout << "destroyed " << table.back() << std::endl;
    }
} global;

struct Shape {
    virtual ~Shape() { b[0]++; }
    virtual Word apply(int i) = 0;
};

struct Counter {
    Word count = 0;
    virtual ~Counter() { b[1] += count; }
    virtual void tick() { bump(&count); }
};

struct Single : Shape {
    Word apply(int i) override { return bump(&a[i]), a[i]; }
};

struct Both : virtual Counter, Shape {
    Word apply(int i) override { return tick(), bump_all(a, i % 4), count; }
    void tick() override { count += a[1]; }
};

NOINLINE std::unique_ptr<Shape> make_shape(Word kind) {
    if (kind % 3 == 0)
        return std::make_unique<Both>();
    return std::make_unique<Single>();
}

CASE(virtual_calls) {
    std::vector<std::unique_ptr<Shape>> shapes;
    for (int i = 0; i < n / 4; i++)
        shapes.push_back(make_shape(a[i]));
    for (int i = 0; i < n / 4; i++) {
        b[i + 2] = shapes[i]->apply(i);
        if (auto* counter = dynamic_cast<Counter*>(shapes[i].get()))
            counter->tick();
    }
    return shapes.size();
}

CASE(member_pointers_and_closures) {
    Word (Shape::*member)(int) = &Shape::apply;
    std::unique_ptr<Shape> shape = make_shape(zero);
    Word sum = 0;
    std::function<void(int)> actions[] = {[&](int i) { sum += ((*shape).*member)(i); },
                                          [copy = a[3]](int i) mutable { b[i] = copy++; }};
    for (int i = 0; i < n / 2; i++)
        actions[b[i] % 2](i);
    return sum;
}

NOINLINE Tracked pass_through(Tracked tracked) {
    bump(&tracked.id);
    return Tracked(tracked.id);
}

CASE(destructors_in_order) {
    Tracked outer(1);
    for (int i = 0; i < n / 4; i++) {
        Tracked each(i);
        if (i % 5 == 0)
            continue;
        a[i] = pass_through(each).id;
        if (i == 18)
            return outer.id;
    }
    return 0;
}

NOINLINE Word lazily(int i) {
    static const std::vector<Word> table(a, a + n);
    return table[i];
}

CASE(statics) {
    for (int i = 0; i < n / 2; i++)
        a[i + 1] += lazily(i) + global.table[i % 40];
    return 0;
}

CASE(containers_and_algorithms) {
    std::map<Word, std::string> names;
    std::vector<Word> sorted;
    for (int i = 0; i < n / 3; i++) {
        names[a[i] % 9] += std::to_string(b[i]);
        sorted.push_back(a[i]);
    }
    std::sort(sorted.begin(), sorted.end());
    std::transform(sorted.begin(), sorted.end(), b, slow_mix);
    for (const auto& [key, name] : names)
        std::cout << key << '=' << name << ' ';
    std::cout << '\n';
    return names.size();
}

NOINLINE void bump_or_throw(int i, int bad) {
    bump(&a[i]);
    if (i == bad)
        throw i;
    bump(&b[i]);
}

NOINLINE void bump_until(int bad) {
    for (int i = 0; i < n; i++)
        bump_or_throw(i, bad);
}

CASE(try_without_a_throw) {
    try {
        for (int i = 0; i < n; i++)
            bump_or_throw(i, OPAQUE(-1));
        return a[n - 1];
    } catch (...) {
        return 0;
    }
}

CASE(throw_out_of_a_loop) {
    int i = 0;
    Word sum = 0;
    try {
        for (; i < n; i++) {
            sum += b[i];
            bump_or_throw(i, OPAQUE(37));
        }
    } catch (int thrown) {
        bump_all(a, n);
        return sum * 10000 + thrown * 100 + i;
    }
    return 0;
}

CASE(earliest_throw_wins) {
    try {
        for (int i = 0; i < n; i++)
            if (slow_mix(a[i]) % 4 == 0 && i > 10)
                throw std::runtime_error("at " + std::to_string(i));
            else
                b[i] = i;
    } catch (const std::exception& error) {
        return digest(error.what(), strlen(error.what()));
    }
    return 0;
}

CASE(catch_in_every_iteration) {
    Word caught = 0;
    for (int i = 0; i < n / 8; i++)
        try {
            Tracked tracked(i);
            bump_or_throw(i, i / 4 * 4);
        } catch (int thrown) {
            caught += thrown + 1;
        }
    return caught;
}

NOINLINE Word descend(int depth) {
    Tracked tracked(depth);
    if (depth == 0)
        bump_until(OPAQUE(9));
    else
        for (int i = 0; i < OPAQUE(2); i++)
            b[depth] += descend(depth - 1);
    return tracked.id;
}

CASE(unwinding_runs_destructors) {
    try {
        return descend(OPAQUE(4));
    } catch (long) {
        return 1;
    } catch (int thrown) {
        return thrown;
    }
}

CASE(rethrow_and_throw_from_handler) {
    std::exception_ptr saved;
    try {
        try {
            bump_until(OPAQUE(5));
        } catch (int) {
            saved = std::current_exception();
            bump_all(b, n);
            throw;
        }
    } catch (int first) {
        try {
            bump_until(first + 10);
        } catch (int second) {
            a[N] = second;
        }
    }
    try {
        std::rethrow_exception(saved);
    } catch (int first) {
        return first;
    }
}

CASE(throw_from_the_library) {
    std::vector<Word> values(a, a + n / 2);
    try {
        for (int i = 0; i < n; i++)
            b[i] += values.at(i);
    } catch (const std::out_of_range&) {
        return values.size();
    }
    return 0;
}

struct Fragile {
    Tracked part{b[0]++};
    Fragile() { bump_or_throw(part.id % N, 6); }
};

CASE(throw_while_building_an_array) {
    b[0] = 1;
    try {
        delete[] new Fragile[n];
    } catch (int thrown) {
        return thrown;
    }
    return 0;
}

struct CatchesInDestructor {
    ~CatchesInDestructor() {
        try {
            bump_until(OPAQUE(3));
        } catch (int thrown) {
            a[N] += thrown;
        }
    }
};

CASE(throw_during_unwinding) {
    try {
        CatchesInDestructor guard;
        bump_until(OPAQUE(20));
    } catch (int thrown) {
        return thrown;
    }
    return 0;
}

NOINLINE void must_not_throw() noexcept { bump_until(OPAQUE(8)); }

} // namespace

// The second argument picks how the program ends.
int main(int argc, char** argv) {
    choose_cases(argc, argv);
    RUN(virtual_calls);
    RUN(member_pointers_and_closures);
    RUN(destructors_in_order);
    RUN(statics);
    RUN(containers_and_algorithms);
    RUN(try_without_a_throw);
    RUN(throw_out_of_a_loop);
    RUN(earliest_throw_wins);
    RUN(catch_in_every_iteration);
    RUN(unwinding_runs_destructors);
    RUN(rethrow_and_throw_from_handler);
    RUN(throw_from_the_library);
    RUN(throw_while_building_an_array);
    RUN(throw_during_unwinding);

    std::set_terminate([] {
        std::cout << "terminated " << digest(a, sizeof a) << std::endl;
        abort();
    });
    if (argc > 2 && strcmp(argv[2], "uncaught") == 0)
        bump_until(OPAQUE(30));
    if (argc > 2 && strcmp(argv[2], "noexcept") == 0)
        must_not_throw();
    return 9;
}
