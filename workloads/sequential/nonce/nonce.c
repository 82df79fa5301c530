// Builds a chain of blocks by proof of work: each needs the first nonce that gives it a hash with
// enough leading zeros, and there is no telling how many tries that takes.

#include "../common.h"

enum { WORDS = 16 };

typedef struct {
    uint64_t previous_hash, contents[WORDS], nonce;
} Block;

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9fb21c651e98df25;
    return (hash ^ hash >> 29) + (hash << 17);
}

static uint64_t hash_with(const Block* block, uint64_t nonce) {
    uint64_t hash = mix(block->previous_hash, nonce);
    for (int i = 0; i < WORDS; i++)
        hash = mix(hash, block->contents[i]);
    return hash;
}

static uint64_t mine(Block* block, int zeros) {
    for (uint64_t nonce = 0;; nonce++) {
        uint64_t hash = hash_with(block, nonce);
        if (hash >> (64 - zeros) == 0) {
            block->nonce = nonce;
            return hash;
        }
    }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "ZEROS BLOCKS", 40);
    int count = arguments.second;
    Block* chain = allocate(count, sizeof *chain);
    for (int n = 0; n < count; n++)
        for (int i = 0; i < WORDS; i++)
            chain[n].contents[i] = random_bits(&arguments.seed);

    swarm_roi_begin();
    uint64_t hash = 0;
    for (int n = 0; n < count; n++) {
        chain[n].previous_hash = hash;
        hash = mine(&chain[n], arguments.first);
    }
    swarm_roi_end();

    print_checksum(checksum(hash, chain, count * sizeof *chain));
}
