#include "ranking.h"

#include <algorithm>
#include <map>
#include <stdexcept>

namespace {

constexpr size_t most_matches = 5;

class FrequencyScorer : public Scorer {
    long score(const Index& index, Posting posting, int) const override {
        return 1000L * posting.occurrences / index.length(posting.document);
    }
};

class RarityScorer : public Scorer {
    long score(const Index& index, Posting posting, int documents_with_word) const override {
        long saturated = 1000L * posting.occurrences / (posting.occurrences + 1);
        return saturated * index.documents() / documents_with_word;
    }
};

} // namespace

std::unique_ptr<Scorer> make_scorer(const std::string& name) {
    if (name == "frequency")
        return std::make_unique<FrequencyScorer>();
    if (name == "rarity")
        return std::make_unique<RarityScorer>();
    throw std::invalid_argument("no scorer is called " + name);
}

std::vector<Match> rank(const Index& index, const Scorer& scorer, const std::string& query) {
    std::vector<std::string> words = split_words(query);
    if (words.empty())
        throw std::invalid_argument("a query is empty");
    std::map<int, long> scores;
    for (const std::string& word : words) {
        const std::vector<Posting>& postings = index.find(word);
        for (Posting posting : postings)
            scores[posting.document] += scorer.score(index, posting, postings.size());
    }

    std::vector<Match> matches;
    for (auto [document, score] : scores)
        matches.push_back({document, score});
    size_t kept = std::min(most_matches, matches.size());
    std::partial_sort(matches.begin(), matches.begin() + kept, matches.end(), [](Match a, Match b) {
        return a.score != b.score ? a.score > b.score : a.document < b.document;
    });
    matches.resize(kept);
    return matches;
}
