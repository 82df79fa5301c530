// Lloyd's k-means clustering of points in four dimensions.

#include <string.h>

#include "../sequential/common.h"

enum { DIMENSIONS = 4, CLUSTERS = 12 };

typedef struct {
    int at[DIMENSIONS];
} Point;

typedef struct {
    long sum[DIMENSIONS], members;
} Total;

static int nearest(const Point* point, const Point* centres) {
    int best = 0;
    long least = INT64_MAX;
    for (int c = 0; c < CLUSTERS; c++) {
        long distance = 0;
        for (int d = 0; d < DIMENSIONS; d++) {
            long gap = point->at[d] - centres[c].at[d];
            distance += gap * gap;
        }
        if (distance < least)
            least = distance, best = c;
    }
    return best;
}

static void improve(const Point* points, int count, Point* centres, int* cluster, Total* totals) {
    for (int i = 0; i < count; i++)
        cluster[i] = nearest(&points[i], centres);
    memset(totals, 0, CLUSTERS * sizeof *totals);
    for (int i = 0; i < count; i++) {
        totals[cluster[i]].members++;
        for (int d = 0; d < DIMENSIONS; d++)
            totals[cluster[i]].sum[d] += points[i].at[d];
    }
    for (int c = 0; c < CLUSTERS; c++)
        for (int d = 0; d < DIMENSIONS && totals[c].members > 0; d++)
            centres[c].at[d] = totals[c].sum[d] / totals[c].members;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "POINTS ROUNDS", 1 << 26);
    int count = arguments.first;
    Point *points = allocate(count, sizeof *points), *centres = allocate(CLUSTERS, sizeof *centres);
    int* cluster = allocate(count, sizeof *cluster);
    Total* totals = allocate(CLUSTERS, sizeof *totals);
    for (int i = 0; i < count; i++)
        for (int d = 0; d < DIMENSIONS; d++)
            points[i].at[d] = random_below(&arguments.seed, 10000);
    for (int c = 0; c < CLUSTERS; c++)
        centres[c] = points[random_below(&arguments.seed, count)];

    swarm_roi_begin();
    for (int round = 0; round < arguments.second; round++)
        improve(points, count, centres, cluster, totals);
    swarm_roi_end();

    print_checksum(checksum(0, centres, CLUSTERS * sizeof *centres));
}
