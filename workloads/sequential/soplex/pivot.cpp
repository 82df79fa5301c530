// The sparse linear algebra of simplex pivots. Each multiplies a sparse matrix by a sparse vector,
// into a dense array with a list of its nonzero places, and then updates the prices at those
// places.

#include <cmath>
#include <vector>

#include "../common.h"

struct Nonzero {
    double value;
    int index;
};

using SparseVector = std::vector<Nonzero>;

// Dense values, and the indices of those that are not zero.
class IndexedVector {
    // Stands for a value that cancelled, so that its index is not listed twice.
    static constexpr double cancelled = 1e-100;

    std::vector<double> values;
    std::vector<int> indices;
    int count = 0;

  public:
    explicit IndexedVector(int dimension) : values(dimension), indices(dimension) {}

    int size() const { return count; }
    int index(int n) const { return indices[n]; }
    double operator[](int i) const { return values[i]; }

    void clear() {
        for (int n = 0; n < count; n++)
            values[indices[n]] = 0;
        count = 0;
    }

    void add_multiple(double factor, const SparseVector& vector) {
        for (const Nonzero& entry : vector) {
            int i = entry.index;
            double term = factor * entry.value;
            double* value = &values[i];
            T4_TASK {
                double old = *value, sum = old + term;
                *value = sum != 0 ? sum : cancelled;
                if (old == 0)
                    T4_TASK { indices[count++] = i; }
            }
        }
    }

    void assign_product(const std::vector<SparseVector>& columns, const SparseVector& x) {
        clear();
        for (const Nonzero& entry : x)
            add_multiple(entry.value, columns[entry.index]);
    }
};

class Pricer {
    static constexpr double tolerance = 1e-9;

  public:
    std::vector<double> costs, weights;

    explicit Pricer(int dimension) : costs(dimension, 1.0), weights(dimension, 1.0) {}

    // Devex pricing: a weight only ever grows.
    void update(const IndexedVector& change, double step) {
        for (int n = 0; n < change.size(); n++) {
            int i = change.index(n);
            double alpha = change[i];
            if (std::fabs(alpha) < tolerance)
                continue;
            costs[i] -= step * alpha;
            if (alpha * alpha > weights[i])
                weights[i] = alpha * alpha;
        }
    }
};

// One entry in each of `count` equal parts of the range.
static SparseVector random_vector(int dimension, int count, uint64_t* seed) {
    SparseVector vector;
    int part = dimension / count;
    for (int n = 0; n < count; n++)
        vector.push_back({2 * random_fraction(seed) - 1, n * part + random_below(seed, part)});
    return vector;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "THOUSANDS_OF_ROWS PIVOTS", 1000);
    int rows = 1000 * arguments.first, width = 2 * rows;
    uint64_t* seed = &arguments.seed;
    std::vector<SparseVector> columns, pivots;
    for (int j = 0; j < width; j++)
        columns.push_back(random_vector(rows, 8 + random_below(seed, 48), seed));
    for (int p = 0; p < arguments.second; p++)
        pivots.push_back(random_vector(width, rows / 4, seed));
    IndexedVector change(rows);
    Pricer pricer(rows);

    swarm_roi_begin();
    for (const SparseVector& pivot : pivots) {
        change.assign_product(columns, pivot);
        pricer.update(change, 0.125);
    }
    swarm_roi_end();

    uint64_t sum = checksum(0, pricer.costs.data(), rows * sizeof(double));
    sum = checksum(sum, pricer.weights.data(), rows * sizeof(double));
    for (int n = 0; n < change.size(); n++)
        sum = sum * 31 + change.index(n);
    print_checksum(sum);
}
