// Gravity between bodies in a plane, by the method of Barnes and Hut. Every step builds a quadtree,
// walks it for each body, and frees it, all by recursion.

#include <math.h>

#include "../common.h"

typedef struct {
    double x, y;
} Vector;

typedef struct {
    Vector position, velocity;
    double mass;
} Body;

typedef struct Cell {
    Vector centre_of_mass;
    double mass, size;
    int is_leaf;
    struct Cell* children[4];
} Cell;

static const double opening_angle = 0.7, softening = 1e-4, time_step = 1e-3;
static const double world_size = 8, smallest_cell = 1e-9;

// Moves the bodies that lie below `limit` to the front, and counts them.
static int partition(Body** bodies, int count, int by_y, double limit) {
    int below = 0;
    for (int i = 0; i < count; i++) {
        Body* body = bodies[i];
        if ((by_y ? body->position.y : body->position.x) < limit) {
            bodies[i] = bodies[below];
            bodies[below++] = body;
        }
    }
    return below;
}

static void add_mass(Cell* cell, Vector position, double mass) {
    cell->mass += mass;
    cell->centre_of_mass.x += (position.x - cell->centre_of_mass.x) * mass / cell->mass;
    cell->centre_of_mass.y += (position.y - cell->centre_of_mass.y) * mass / cell->mass;
}

static void build(Cell** place, Body** bodies, int count, double x, double y, double size) {
    if (count == 0)
        return;
    Cell* cell = *place = allocate(1, sizeof *cell);
    cell->size = size;
    cell->is_leaf = count == 1 || size < smallest_cell;
    for (int i = 0; i < count; i++)
        add_mass(cell, bodies[i]->position, bodies[i]->mass);
    if (cell->is_leaf)
        return;
    double half = size / 2;
    int south = partition(bodies, count, 1, y + half);
    int south_west = partition(bodies, south, 0, x + half);
    int north_end = south + partition(bodies + south, count - south, 0, x + half);
    build(&cell->children[0], bodies, south_west, x, y, half);
    build(&cell->children[1], bodies + south_west, south - south_west, x + half, y, half);
    build(&cell->children[2], bodies + south, north_end - south, x, y + half, half);
    build(&cell->children[3], bodies + north_end, count - north_end, x + half, y + half, half);
}

static Vector acceleration(const Cell* cell, Vector at) {
    double dx = cell->centre_of_mass.x - at.x, dy = cell->centre_of_mass.y - at.y;
    double squared = dx * dx + dy * dy + softening;
    if (cell->is_leaf || cell->size * cell->size < opening_angle * opening_angle * squared) {
        double pull = cell->mass / (squared * sqrt(squared));
        return (Vector){pull * dx, pull * dy};
    }
    Vector sum = {0, 0};
    for (int i = 0; i < 4; i++)
        if (cell->children[i] != NULL) {
            Vector part = acceleration(cell->children[i], at);
            sum.x += part.x;
            sum.y += part.y;
        }
    return sum;
}

static void destroy(Cell* cell) {
    if (cell == NULL)
        return;
    for (int i = 0; i < 4; i++)
        destroy(cell->children[i]);
    free(cell);
}

static void advance(Body* bodies, Body** order, int count) {
    Cell* root = NULL;
    build(&root, order, count, -world_size / 2, -world_size / 2, world_size);
    for (int i = 0; i < count; i++) {
        Body* body = &bodies[i];
        Vector a = acceleration(root, body->position);
        body->velocity.x += time_step * a.x;
        body->velocity.y += time_step * a.y;
        body->position.x += time_step * body->velocity.x;
        body->position.y += time_step * body->velocity.y;
    }
    destroy(root);
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "BODIES STEPS", 1 << 24);
    int count = arguments.first;
    Body* bodies = allocate(count, sizeof *bodies);
    Body** order = allocate(count, sizeof *order);
    for (int i = 0; i < count; i++) {
        double x = random_fraction(&arguments.seed), y = random_fraction(&arguments.seed);
        x -= random_fraction(&arguments.seed);
        y -= random_fraction(&arguments.seed);
        bodies[i] = (Body){{x, y}, {-y, x}, 1.0 / count};
        order[i] = &bodies[i];
    }

    swarm_roi_begin();
    for (int step = 0; step < arguments.second; step++)
        advance(bodies, order, count);
    swarm_roi_end();

    print_checksum(checksum(0, bodies, count * sizeof *bodies));
}
