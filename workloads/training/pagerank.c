// PageRank by power iteration: each page pulls rank along the links that lead to it.

#include "../sequential/common.h"

// The links to page p come from source[first[p]] up to source[first[p + 1]].
typedef struct {
    int pages;
    int *first, *source, *links_out;
} Web;

static void iterate(const Web* web, double* rank, double* share) {
    for (int p = 0; p < web->pages; p++)
        share[p] = web->links_out[p] ? rank[p] / web->links_out[p] : 0;
    for (int p = 0; p < web->pages; p++) {
        double received = 0;
        for (int link = web->first[p]; link < web->first[p + 1]; link++)
            received += share[web->source[link]];
        rank[p] = 0.15 / web->pages + 0.85 * received;
    }
}

// One page in fifty is popular.
static Web random_web(int pages, uint64_t seed) {
    Web web = {pages, allocate(pages + 1, sizeof(int)), NULL, allocate(pages, sizeof(int))};
    for (int p = 0; p < pages; p++)
        web.first[p + 1] = web.first[p] + random_below(&seed, random_below(&seed, 50) ? 12 : 300);
    web.source = allocate(web.first[pages] + 1, sizeof(int));
    for (int link = 0; link < web.first[pages]; link++)
        web.links_out[web.source[link] = random_below(&seed, pages)]++;
    return web;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "PAGES ITERATIONS", 1 << 22);
    Web web = random_web(arguments.first, arguments.seed);
    double *rank = allocate(web.pages, sizeof *rank), *share = allocate(web.pages, sizeof *share);
    for (int p = 0; p < web.pages; p++)
        rank[p] = 1.0 / web.pages;

    swarm_roi_begin();
    for (int i = 0; i < arguments.second; i++)
        iterate(&web, rank, share);
    swarm_roi_end();

    print_checksum(checksum(0, rank, web.pages * sizeof *rank));
}
