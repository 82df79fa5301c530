// Choosing the documents that best answer a query.
#pragma once

#include <memory>

#include "index.h"

struct Match {
    long document, score;
};

class Scorer {
  public:
    virtual ~Scorer() = default;
    virtual long score(const Index& index, Posting posting, int documents_with_word) const = 0;
};

std::unique_ptr<Scorer> make_scorer(const std::string& name);

// The best few, best first. Throws if the query has no words.
std::vector<Match> rank(const Index& index, const Scorer& scorer, const std::string& query);
