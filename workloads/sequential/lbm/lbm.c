// Flow in a lid-driven cavity with obstacles, by the D3Q19 lattice Boltzmann method.
//
// A step gathers each cell's populations from its neighbours. With -DSCATTER it sends them to the
// neighbours instead, so that nearby iterations write to the same cache lines.

#include "../common.h"

enum { DIRECTIONS = 19 };
enum Kind { FLUID, WALL, LID };

typedef struct {
    double f[DIRECTIONS];
    long kind;
} Cell;

// Direction 2k - 1 is the opposite of direction 2k.
static const int cx[DIRECTIONS] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
static const int cy[DIRECTIONS] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
static const int cz[DIRECTIONS] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};

static const double omega = 1.8;
static const double lid_speed = 0.05;

static int opposite(int d) { return d == 0 ? 0 : d % 2 ? d + 1 : d - 1; }
static double weight(int d) { return d == 0 ? 1.0 / 3 : d <= 6 ? 1.0 / 18 : 1.0 / 36; }
static long offset(int d, long side) { return cx[d] + side * (cy[d] + side * cz[d]); }

#ifdef SCATTER
#define INCOMING(d) from[i].f[d]
#define OUTGOING(d) to[i + offset(d, side)].f[d]
#else
#define INCOMING(d) from[i - offset(d, side)].f[d]
#define OUTGOING(d) to[i].f[d]
#endif

static void stream_and_collide(const Cell* from, Cell* to, long side) {
    for (long i = 0; i < side * side * side; i++) {
        double f[DIRECTIONS];
        for (int d = 0; d < DIRECTIONS; d++)
            f[d] = INCOMING(d);

        if (from[i].kind == WALL) {
            for (int d = 0; d < DIRECTIONS; d++)
                OUTGOING(d) = f[opposite(d)];
            continue;
        }

        double density = 0;
        for (int d = 0; d < DIRECTIONS; d++)
            density += f[d];
        double ux = f[1] - f[2] + f[7] - f[8] + f[9] - f[10] + f[11] - f[12] + f[13] - f[14];
        double uy = f[3] - f[4] + f[7] - f[8] - f[9] + f[10] + f[15] - f[16] + f[17] - f[18];
        double uz = f[5] - f[6] + f[11] - f[12] - f[13] + f[14] + f[15] - f[16] - f[17] + f[18];
        ux /= density, uy /= density, uz /= density;
        if (from[i].kind == LID)
            ux = lid_speed, uy = 0, uz = 0;

        double rest = 1 - 1.5 * (ux * ux + uy * uy + uz * uz);
#define RELAX(d, u)                                                                                \
    OUTGOING(d) = (1 - omega) * f[d] + omega * weight(d) * density * (rest + (u) * (4.5 * (u) + 3))
        RELAX(0, 0);
        RELAX(1, ux), RELAX(2, -ux);
        RELAX(3, uy), RELAX(4, -uy);
        RELAX(5, uz), RELAX(6, -uz);
        RELAX(7, ux + uy), RELAX(8, -ux - uy);
        RELAX(9, ux - uy), RELAX(10, uy - ux);
        RELAX(11, ux + uz), RELAX(12, -ux - uz);
        RELAX(13, ux - uz), RELAX(14, uz - ux);
        RELAX(15, uy + uz), RELAX(16, -uy - uz);
        RELAX(17, uy - uz), RELAX(18, uz - uy);
    }
}

// A margin on each side lets the cells of the outer walls reach for neighbours like any others.
static Cell* new_grid(long side, uint64_t seed) {
    long cells = side * side * side, margin = side * side + side;
    Cell* grid = (Cell*)allocate(cells + 2 * margin, sizeof(Cell)) + margin;
    for (long i = -margin; i < cells + margin; i++)
        for (int d = 0; d < DIRECTIONS; d++)
            grid[i].f[d] = weight(d);
    for (long i = 0; i < cells; i++) {
        long x = i % side, y = i / side % side, z = i / side / side, last = side - 1;
        int outer = x == 0 || y == 0 || z == 0 || x == last || y == last || z == last;
        grid[i].kind = outer || random_below(&seed, 50) == 0 ? WALL : z == last - 1 ? LID : FLUID;
    }
    return grid;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "SIDE STEPS", 256);
    long side = arguments.first;
    Cell *from = new_grid(side, arguments.seed), *to = new_grid(side, arguments.seed);

    swarm_roi_begin();
    for (int step = 0; step < arguments.second; step++) {
        stream_and_collide(from, to, side);
        Cell* swapped = from;
        from = to;
        to = swapped;
    }
    swarm_roi_end();

    print_checksum(checksum(0, from, side * side * side * sizeof(Cell)));
}
