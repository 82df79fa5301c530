// Smears the gauge links of a periodic four-dimensional lattice: each link gains the six staples,
// products of three links, that go round it.

#include "../common.h"
#include "su3.h"

enum { DIMENSIONS = 4 };

typedef struct {
    Matrix link[DIMENSIONS];
    Matrix smeared[DIMENSIONS];
    int forward[DIMENSIONS], backward[DIMENSIONS];
} Site;

static Site* lattice;
static int volume;

static const double staple_weight = 0.0625;

static void add_upper_staples(int mu, int nu) {
    for (int i = 0; i < volume; i++) {
        Site* site = &lattice[i];
        Matrix corner, staple;
        multiply(&site->link[nu], &lattice[site->forward[nu]].link[mu], &corner);
        multiply_by_adjoint(&corner, &lattice[site->forward[mu]].link[nu], &staple);
        add_scaled(&site->smeared[mu], &staple, staple_weight);
    }
}

// Each is computed at the site below the link that it belongs to, and then fetched from there.
static void add_lower_staples(int mu, int nu, Matrix* staples) {
    for (int i = 0; i < volume; i++) {
        Site* site = &lattice[i];
        Matrix corner;
        multiply_adjoint_by(&site->link[nu], &site->link[mu], &corner);
        multiply(&corner, &lattice[site->forward[mu]].link[nu], &staples[i]);
    }
    for (int i = 0; i < volume; i++)
        add_scaled(&lattice[i].smeared[mu], &staples[lattice[i].backward[nu]], staple_weight);
}

static void smear(void) {
    Matrix* staples = allocate(volume, sizeof(Matrix));
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        for (int i = 0; i < volume; i++)
            lattice[i].smeared[mu] = lattice[i].link[mu];
        for (int nu = 0; nu < DIMENSIONS; nu++)
            if (nu != mu) {
                add_upper_staples(mu, nu);
                add_lower_staples(mu, nu, staples);
            }
    }
    free(staples);
}

static void make_lattice(const int extent[DIMENSIONS], uint64_t seed) {
    volume = extent[0] * extent[1] * extent[2] * extent[3];
    lattice = allocate(volume, sizeof(Site));
    for (int i = 0; i < volume; i++)
        for (int mu = 0, stride = 1; mu < DIMENSIONS; stride *= extent[mu++]) {
            int x = i / stride % extent[mu];
            lattice[i].forward[mu] = i + ((x + 1) % extent[mu] - x) * stride;
            lattice[i].backward[mu] = i + ((x + extent[mu] - 1) % extent[mu] - x) * stride;
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 3; column++) {
                    Complex* entry = &lattice[i].link[mu].e[row][column];
                    entry->real = (row == column) + 0.2 * (random_fraction(&seed) - 0.5);
                    entry->imaginary = 0.2 * (random_fraction(&seed) - 0.5);
                }
        }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "TIME SIDE", 64);
    int side = argument_up_to(argv[2], 64);
    make_lattice((int[]){side, side, side, arguments.first}, arguments.seed);

    swarm_roi_begin();
    smear();
    swarm_roi_end();

    uint64_t sum = 0;
    for (int i = 0; i < volume; i++)
        sum = checksum(sum, lattice[i].smeared, sizeof lattice[i].smeared);
    print_checksum(sum);
}
