#include "index.h"

#include <algorithm>

std::vector<std::string> split_words(const std::string& text) {
    std::vector<std::string> words;
    for (size_t start = 0; start < text.size();) {
        size_t end = std::min(text.find(' ', start), text.size());
        if (end > start)
            words.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return words;
}

void Index::add_document(const std::string& text) {
    std::vector<std::string> words = split_words(text);
    for (const std::string& word : words) {
        std::vector<Posting>& list = postings[word];
        if (list.empty() || list.back().document != documents())
            list.push_back({documents(), 0});
        list.back().occurrences++;
    }
    lengths.push_back(words.size());
}

const std::vector<Posting>& Index::find(const std::string& word) const {
    static const std::vector<Posting> nowhere;
    auto found = postings.find(word);
    return found == postings.end() ? nowhere : found->second;
}
