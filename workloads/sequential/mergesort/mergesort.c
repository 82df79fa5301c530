// Sorts several arrays by recursive merging.

#include <string.h>

#include "../common.h"

enum { SHORT_RUN = 16 };

static void insertion_sort(uint32_t* keys, int count) {
    for (int i = 1; i < count; i++) {
        uint32_t key = keys[i];
        int j = i;
        for (; j > 0 && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

static void sort(uint32_t* keys, uint32_t* scratch, int count) {
    if (count <= SHORT_RUN) {
        insertion_sort(keys, count);
        return;
    }
    int half = count / 2;
    sort(keys, scratch, half);
    sort(keys + half, scratch + half, count - half);

    memcpy(scratch, keys, half * sizeof *keys);
    int left = 0, right = half, out = 0;
    while (left < half && right < count)
        keys[out++] = scratch[left] <= keys[right] ? scratch[left++] : keys[right++];
    memcpy(keys + out, scratch + left, (half - left) * sizeof *keys);
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "KEYS ARRAYS", 1 << 28);
    size_t count = arguments.first, total = count * arguments.second;
    uint32_t *keys = allocate(total, sizeof *keys), *scratch = allocate(total, sizeof *keys);
    for (size_t i = 0; i < total; i++)
        keys[i] = random_bits(&arguments.seed);

    swarm_roi_begin();
    for (size_t start = 0; start < total; start += count)
        sort(keys + start, scratch + start, count);
    swarm_roi_end();

    print_checksum(checksum(0, keys, total * sizeof *keys));
}
