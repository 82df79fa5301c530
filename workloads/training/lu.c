// Solves dense linear systems by LU decomposition with partial pivoting.

#include <math.h>

#include "../sequential/common.h"

// Each row has `n` coefficients and then the right-hand sides.
static void eliminate(double** rows, int n, int width) {
    for (int k = 0; k < n; k++) {
        int pivot = k;
        for (int i = k + 1; i < n; i++)
            if (fabs(rows[i][k]) > fabs(rows[pivot][k]))
                pivot = i;
        double* top = rows[pivot];
        rows[pivot] = rows[k];
        rows[k] = top;
        for (int i = k + 1; i < n; i++) {
            double factor = rows[i][k] /= top[k];
            for (int j = k + 1; j < width; j++)
                rows[i][j] -= factor * top[j];
        }
    }
}

static void substitute(double** rows, int n, int side, double* x) {
    for (int i = n - 1; i >= 0; i--) {
        double rest = rows[i][side];
        for (int j = i + 1; j < n; j++)
            rest -= rows[i][j] * x[j];
        x[i] = rest / rows[i][i];
    }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "UNKNOWNS SYSTEMS", 8192);
    int n = arguments.first, systems = arguments.second, width = n + systems;
    double **rows = allocate(n, sizeof *rows), *x = allocate((size_t)n * systems, sizeof *x);
    for (int i = 0; i < n; i++) {
        rows[i] = allocate(width, sizeof(double));
        for (int j = 0; j < width; j++)
            rows[i][j] = random_fraction(&arguments.seed) - 0.5;
    }

    swarm_roi_begin();
    eliminate(rows, n, width);
    for (int s = 0; s < systems; s++)
        substitute(rows, n, n + s, x + (size_t)s * n);
    swarm_roi_end();

    print_checksum(checksum(0, x, (size_t)n * systems * sizeof *x));
}
