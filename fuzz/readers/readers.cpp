// A libFuzzer target for the workloads' input files. An input's first letter chooses a serial
// workload and its options, and the rest is its file. Each workload checks its own answer, so a
// file that is accepted must also be solved rightly.

#include <cstdlib>
#include <iterator>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

// The workloads leave by std::exit, which must unwind instead.
struct Exit {
    int status;
};
namespace std {
[[noreturn]] inline void throw_exit(int status) { throw Exit{status}; }
} // namespace std
#define exit throw_exit

// Each has a `main`. Only that function may leave out its `return`, so theirs become void.
#define main(...)                                                                                  \
    *unused();                                                                                     \
    void WORKLOAD(__VA_ARGS__)
#define WORKLOAD astar
#include "../../workloads/astar/serial.cpp"
#undef WORKLOAD
#define WORKLOAD des
#include "../../workloads/des/serial.cpp"
#undef WORKLOAD
#define WORKLOAD kmeans
#include "../../workloads/kmeans/serial.cpp"
#undef WORKLOAD
#define WORKLOAD maxflow
#include "../../workloads/maxflow/serial.cpp"
#undef WORKLOAD
#define WORKLOAD mis
#include "../../workloads/mis/serial.cpp"
#undef WORKLOAD
#define WORKLOAD sssp
#include "../../workloads/sssp/serial.cpp"

#include "../../workloads/silo/transactions.h"

// Only the reader: silo never frees its tables.
static void silo(int, char** argv) { read_transactions(argv[1], {2, 9, 3}); }

// From `a` on. The file's name is added at the end.
constexpr std::pair<void (*)(int, char**), const char*> commands[] = {
    {sssp, "sssp"},
    {sssp, "sssp --format metis"},
    {mis, "mis"},
    {maxflow, "maxflow"},
    {astar, "astar grid:2 --coordinates"},
    {des, "des --vectors 3"},
    {des, "des adders:1:1 --stimulus"},
    {kmeans, "kmeans --clusters 2 --iterations 5"},
    {silo, "silo"},
};

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const int file = memfd_create("input", 0);
    if (size == 0 || size_t(data[0] - 'a') >= std::size(commands))
        return -1;
    if (ftruncate(file, 0) != 0 || pwrite(file, data + 1, size - 1, 0) < 0)
        std::abort();

    auto [workload, command] = commands[data[0] - 'a'];
    std::istringstream line(command + (" /proc/self/fd/" + std::to_string(file)));
    std::vector<std::string> words{std::istream_iterator<std::string>(line), {}};
    std::vector<char*> arguments;
    for (std::string& word : words)
        arguments.push_back(word.data());
    try {
        workload(arguments.size(), arguments.data());
    } catch (Exit left) {
        if (left.status != bad_input_status)
            std::abort();
    }
    return 0;
}
