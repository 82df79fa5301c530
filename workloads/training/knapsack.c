// The 0/1 knapsack problem, by dynamic programming over two rows.

#include "../sequential/common.h"

typedef struct {
    int weight, value;
} Item;

static int best_value(const Item* items, int count, int capacity, int* without, int* with) {
    for (int i = 0; i < count; i++) {
        for (int room = 0; room <= capacity; room++) {
            with[room] = without[room];
            int left = room - items[i].weight;
            if (left >= 0 && without[left] + items[i].value > with[room])
                with[room] = without[left] + items[i].value;
        }
        int* spare = without;
        without = with;
        with = spare;
    }
    return without[capacity];
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "CAPACITY ITEMS", 1 << 26);
    int capacity = arguments.first, count = arguments.second;
    Item* items = allocate(count, sizeof *items);
    for (int i = 0; i < count; i++) {
        items[i].weight = 1 + random_below(&arguments.seed, 1 + capacity / 4);
        items[i].value = 1 + random_below(&arguments.seed, 1000);
    }
    int *without = allocate(capacity + 1, sizeof(int)), *with = allocate(capacity + 1, sizeof(int));

    swarm_roi_begin();
    int value = best_value(items, count, capacity, without, with);
    swarm_roi_end();

    printf("best value: %d\n", value);
}
