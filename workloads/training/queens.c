// Counts the ways to place queens on a board with some squares blocked, by backtracking.

#include "../sequential/common.h"

static uint32_t blocked[32];

static long place(int side, int row, uint32_t columns, uint32_t rising, uint32_t falling) {
    if (row == side)
        return 1;
    long ways = 0;
    for (int column = 0; column < side; column++) {
        uint32_t square = 1u << column;
        if (!(square & (columns | rising | falling | blocked[row])))
            ways += place(side, row + 1, columns | square, (rising | square) << 1,
                          (falling | square) >> 1);
    }
    return ways;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "SIDE BLOCKED", 20);
    int side = arguments.first;
    for (int i = 0; i < arguments.second; i++) {
        int row = random_below(&arguments.seed, side);
        blocked[row] |= 1u << random_below(&arguments.seed, side);
    }

    swarm_roi_begin();
    long ways = place(side, 0, 0, 0, 0);
    swarm_roi_end();

    printf("solutions: %ld\n", ways);
}
