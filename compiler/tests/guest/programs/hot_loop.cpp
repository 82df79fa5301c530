// One hot loop, beneath each of the things that must not make it serial. The argument picks which.

#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "../../../../workloads/common/region.h"

#define NOINLINE __attribute__((noinline))

namespace {

struct alignas(64) Cell {
    unsigned long value;
};

int count;
Cell* cells;
std::jmp_buf on_error;

NOINLINE unsigned long work(unsigned long x) {
    for (int i = 0; i < 60; i++)
        x = (x ^ x >> 13) * 0x2545f4914f6cdd1d + i;
    return x;
}

NOINLINE void fill(Cell* to) {
    for (int i = 0; i < count; i++)
        to[i].value = work(i);
}

NOINLINE void fill_or_throw(Cell* to, int i) {
    if (i == count - 1)
        throw std::runtime_error("the last one");
    to[i].value = work(i);
}

NOINLINE void fill_or_jump(Cell* to, int i) {
    if (i == count - 1)
        std::longjmp(on_error, 1);
    to[i].value = work(i);
}

NOINLINE void under_try() {
    try {
        for (int i = 0; i < count; i++)
            fill_or_throw(cells, i);
    } catch (const std::exception&) {
        cells[0].value++;
    }
}

NOINLINE void under_setjmp() {
    if (setjmp(on_error) == 0)
        for (int i = 0; i < count; i++)
            fill_or_jump(cells, i);
}

NOINLINE void with_vector() {
    std::vector<unsigned long> seeds(8, 3);
    for (int i = 0; i < count; i++)
        cells[i].value = work(seeds.at(i % 8) + i);
}

NOINLINE void with_vector_in_each_iteration() {
    for (int i = 0; i < count; i++) {
        std::vector<unsigned long> values;
        for (int j = 0; j <= i % 3; j++)
            values.push_back(work(i + j));
        cells[i].value = values.back();
    }
}

NOINLINE void with_variable_length_array() {
    __extension__ unsigned long seeds[count % 7 + 1];
    for (int i = 0; i <= count % 7; i++)
        seeds[i] = work(i);
    for (int i = 0; i < count; i++)
        cells[i].value = work(seeds[i % (count % 7 + 1)] + i);
}

NOINLINE void variadic(int first, ...) {
    va_list list;
    va_start(list, first);
    fill(va_arg(list, Cell*));
    va_end(list);
}

struct Filler {
    virtual void run() { fill(cells); }
};

struct TwiceFiller : Filler {
    void run() override { fill(cells), cells[0].value *= 2; }
};

NOINLINE void until_exit() {
    for (int i = 0;; i++) {
        if (i == count) {
            std::printf("%lx\n", cells[count - 1].value);
            std::exit(0);
        }
        cells[i].value = work(i);
    }
}

} // namespace

int main(int argc, char** argv) try {
    std::string setting = argv[1];
    count = 2000 + argc;
    std::vector<Cell> storage(count);
    cells = storage.data();
    Filler once;
    TwiceFiller twice;
    Filler* volatile filler = argc > 2 ? &once : &twice;
    // The first exception pays for sorting the unwinder's tables.
    try {
        fill_or_throw(cells, count - 1);
    } catch (const std::exception&) {
    }

    swarm_roi_begin();
    if (setting == "main")
        fill(cells);
    else if (setting == "try")
        under_try();
    else if (setting == "setjmp")
        under_setjmp();
    else if (setting == "vector")
        with_vector();
    else if (setting == "vectors")
        with_vector_in_each_iteration();
    else if (setting == "array")
        with_variable_length_array();
    else if (setting == "variadic")
        variadic(0, cells);
    else if (setting == "virtual")
        filler->run();
    else if (setting == "exit")
        until_exit();
    swarm_roi_end();

    unsigned long sum = 0;
    for (const Cell& cell : storage)
        sum = sum * 3 + cell.value;
    std::printf("%lx\n", sum);
} catch (...) {
    return 1;
}
