// Shortest paths between all pairs of towns, by the Floyd-Warshall algorithm.

#include "../sequential/common.h"

enum { FAR = 1 << 29 };

static void shorten(int* distance, int towns) {
    for (int via = 0; via < towns; via++)
        for (int from = 0; from < towns; from++)
            for (int to = 0; to < towns; to++) {
                int detour = distance[from * towns + via] + distance[via * towns + to];
                if (detour < distance[from * towns + to])
                    distance[from * towns + to] = detour;
            }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "TOWNS ROADS_A_TOWN", 8192);
    int towns = arguments.first;
    int* distance = allocate(towns * towns, sizeof *distance);
    for (int from = 0; from < towns; from++) {
        for (int to = 0; to < towns; to++)
            distance[from * towns + to] = FAR;
        for (int road = 0; road < arguments.second; road++) {
            int to = random_below(&arguments.seed, towns);
            distance[from * towns + to] = 1 + random_below(&arguments.seed, 100);
        }
        distance[from * towns + from] = 0;
    }

    swarm_roi_begin();
    shorten(distance, towns);
    swarm_roi_end();

    print_checksum(checksum(0, distance, towns * towns * sizeof *distance));
}
