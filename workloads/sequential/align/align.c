// Compares a strand of DNA with each in a database, by edit distance, and keeps statistics.

#include <limits.h>
#include <string.h>

#include "../common.h"

enum { LONGEST = 63 };

typedef struct {
    char bases[LONGEST + 1];
    int distance;
} Strand;

static int min(int a, int b) { return a < b ? a : b; }

// Turns the distances from a prefix of one strand into those from a prefix one base longer.
static void extend(int* row, const char* query, int length, char base) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
        int replaced = diagonal + (query[j - 1] != base);
        diagonal = row[j];
        row[j] = min(replaced, min(row[j], row[j - 1]) + 1);
    }
}

static void search(const char* query, Strand* database, int count, long* total, int* closest) {
    int length = strlen(query), best = INT_MAX;
    long sum = 0;
    for (int i = 0; i < count; i++) {
        int row[LONGEST + 1];
        for (int j = 0; j <= length; j++)
            row[j] = j;
        for (const char* base = database[i].bases; *base != '\0'; base++)
            extend(row, query, length, *base);
        database[i].distance = row[length];
        sum += row[length];
        best = min(best, row[length]);
    }
    *total = sum;
    *closest = best;
}

static void randomise(Strand* strand, int length, uint64_t* seed) {
    for (int i = 0; i < length; i++)
        strand->bases[i] = "ACGT"[random_below(seed, 4)];
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "STRANDS QUERY_LENGTH", 1 << 24);
    int count = arguments.first, closest;
    long total;
    Strand *database = allocate(count, sizeof *database), *query = allocate(1, sizeof *query);
    randomise(query, argument_up_to(argv[2], LONGEST), &arguments.seed);
    for (int i = 0; i < count; i++)
        randomise(&database[i], 16 + random_below(&arguments.seed, 24), &arguments.seed);

    swarm_roi_begin();
    search(query->bases, database, count, &total, &closest);
    swarm_roi_end();

    printf("closest: %d\ntotal: %ld\n", closest, total);
    print_checksum(checksum(0, database, count * sizeof *database));
}
