// An inverted index: for each word, the documents that hold it.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

struct Posting {
    int document, occurrences;
};

class Index {
    std::unordered_map<std::string, std::vector<Posting>> postings;
    std::vector<int> lengths;

  public:
    void add_document(const std::string& text);
    const std::vector<Posting>& find(const std::string& word) const;
    int documents() const { return lengths.size(); }
    int length(int document) const { return lengths[document]; }
};

std::vector<std::string> split_words(const std::string& text);
