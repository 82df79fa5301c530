// Heat spreading through a square plate, by Jacobi iteration.

#include <string.h>

#include "../common.h"

static void relax(const float* plate, float* next, int side) {
    for (int y = 1; y < side - 1; y++)
        for (int x = 1; x < side - 1; x++) {
            int i = y * side + x;
            next[i] = 0.25f * (plate[i - side] + plate[i - 1] + plate[i + 1] + plate[i + side]);
        }
}

static int count_hot(const float* plate, int cells) {
    int hot = 0;
    for (int i = 0; i < cells; i++)
        hot += plate[i] > 60;
    return hot;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "SIDE STEPS", 16384);
    int side = arguments.first, cells = side * side, steps = arguments.second;
    float *plate = allocate(cells, sizeof *plate), *next = allocate(cells, sizeof *next);
    int* hot = allocate(steps, sizeof *hot);
    for (int i = 0; i < cells; i++)
        plate[i] = next[i] = 100 * random_fraction(&arguments.seed);

    swarm_roi_begin();
    for (int step = 0; step < steps; step++) {
        relax(plate, next, side);
        memcpy(plate, next, cells * sizeof *plate);
        hot[step] = count_hot(plate, cells);
    }
    swarm_roi_end();

    printf("hot cells: %d\n", hot[steps - 1]);
    print_checksum(checksum(checksum(0, hot, steps * sizeof *hot), plate, cells * sizeof *plate));
}
