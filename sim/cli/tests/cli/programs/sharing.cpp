// Tasks that share each kind of data. The tests find lines by the comments that end them.

#include <cstdlib>
#include <swarm.h>
#include <vector>

long total;
// Volatile, or the optimiser would turn the blocks into variables.
long* volatile from_malloc;
long* volatile from_new;
std::vector<long> from_vector;

// Takes long enough for tasks to overlap.
__attribute__((noinline)) long mix(long value) {
    for (int step = 0; step < 100; step++)
        value = ((value * 31 + 1) ^ (value >> 7)) & 0xffff; // hot
    return value;
}

__attribute__((noinline)) long* checked_allocate(size_t count) {
    void* block = calloc(count, sizeof(long)); // malloc
    if (block == nullptr)
        abort();
    return static_cast<long*>(block);
}

void in_global(uint64_t, uint64_t) {
    total = mix(total); // in_global
}

void in_malloc(uint64_t, uint64_t index) {
    from_malloc[index] = mix(from_malloc[index]); // in_malloc
}

void in_new(uint64_t, uint64_t index) {
    from_new[index] = mix(from_new[index]); // in_new
}

void in_vector(uint64_t, uint64_t index) {
    from_vector[index] = mix(from_vector[index]); // in_vector
}

int main() {
    const uint64_t tasks = 16;
    from_malloc = checked_allocate(tasks); // wrapper

    from_new = new long[tasks](); // new

    from_vector.resize(tasks); // vector

    for (auto task : {in_global, in_malloc, in_new, in_vector}) {
        for (uint64_t index = 0; index < tasks; index++)
            swarm_enqueue(task, index, 0, SWARM_NOHINT, index);
        swarm_run();
    }
}
