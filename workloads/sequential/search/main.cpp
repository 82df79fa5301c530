// A small search engine, which answers a batch of queries on generated documents.

#include <exception>

#include "../common.h"
#include "ranking.h"

// Words early in the vocabulary are the more common.
static std::string random_text(int words, int vocabulary, uint64_t* seed) {
    std::string text;
    for (int i = 0; i < words; i++)
        text += "w" + std::to_string(random_below(seed, 1 + random_below(seed, vocabulary))) + " ";
    return text;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "DOCUMENTS QUERIES", 1 << 20);
    int vocabulary = 2 * arguments.first;
    uint64_t* seed = &arguments.seed;
    try {
        Index index;
        for (int n = 0; n < arguments.first; n++)
            index.add_document(random_text(10 + random_below(seed, 30), vocabulary, seed));
        std::vector<std::string> queries;
        for (int n = 0; n < arguments.second; n++)
            queries.push_back(random_text(2 + random_below(seed, 3), vocabulary, seed));
        std::unique_ptr<Scorer> scorers[] = {make_scorer("frequency"), make_scorer("rarity")};
        std::vector<std::vector<Match>> answers(queries.size());

        swarm_roi_begin();
        for (size_t n = 0; n < queries.size(); n++)
            answers[n] = rank(index, *scorers[n % 2], queries[n]);
        swarm_roi_end();

        uint64_t sum = 0;
        for (const std::vector<Match>& matches : answers)
            sum = checksum(sum, matches.data(), matches.size() * sizeof(Match));
        print_checksum(sum);
    } catch (const std::exception& error) {
        fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
