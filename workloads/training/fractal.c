// Draws part of the Mandelbrot set, with a histogram of the escape times for colouring it.

#include "../sequential/common.h"

static int escape_time(double cx, double cy, int limit) {
    double x = 0, y = 0;
    int time = 0;
    for (; time < limit && x * x + y * y <= 4; time++) {
        double next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return time;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "SIDE ITERATIONS", 16384);
    int side = arguments.first, limit = arguments.second;
    int *image = allocate(side * side, sizeof *image),
        *pixels = allocate(limit + 1, sizeof *pixels);
    double left = -1.2 + 0.1 * random_fraction(&arguments.seed), step = 0.8 / side;

    swarm_roi_begin();
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            image[row * side + column] = escape_time(left + column * step, row * step, limit);
    for (int i = 0; i < side * side; i++)
        pixels[image[i]]++;
    swarm_roi_end();

    printf("pixels in the set: %d\n", pixels[limit]);
    print_checksum(checksum(0, image, side * side * sizeof *image));
}
