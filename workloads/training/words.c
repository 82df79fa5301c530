// Counts the words of a text's lines in a chained hash table.

#include <string.h>

#include "../sequential/common.h"

enum { WIDTH = 80, BUCKETS = 4096, LONGEST = 15 };

typedef struct Entry {
    struct Entry* next;
    int count;
    char word[LONGEST + 1];
} Entry;

static Entry* table[BUCKETS];

static void count_word(const char* word, int length) {
    uint32_t hash = 5381;
    for (int i = 0; i < length; i++)
        hash = hash * 33 + word[i];
    Entry** link = &table[hash % BUCKETS];
    while (*link && (strncmp((*link)->word, word, length) != 0 || (*link)->word[length] != '\0'))
        link = &(*link)->next;
    if (*link == NULL) {
        *link = allocate(1, sizeof(Entry));
        memcpy((*link)->word, word, length);
    }
    (*link)->count++;
}

static void count_line(const char* line) {
    while (*line) {
        int length = 0;
        while (line[length] != ' ')
            length++;
        count_word(line, length);
        line += length + 1;
    }
}

// Some words are far more common than others.
static void write_line(char* line, int vocabulary, uint64_t* seed) {
    for (char* end = line; end + LONGEST + 1 < line + WIDTH; *end++ = ' ') {
        uint64_t spelling = random_below(seed, 1 + random_below(seed, vocabulary));
        for (int letters = 3 + random_below(&spelling, 7); letters > 0; letters--)
            *end++ = 'a' + random_below(&spelling, 26);
    }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "LINES VOCABULARY", 1 << 24);
    int lines = arguments.first;
    char(*text)[WIDTH] = allocate(lines, WIDTH);
    for (int i = 0; i < lines; i++)
        write_line(text[i], arguments.second, &arguments.seed);

    swarm_roi_begin();
    for (int i = 0; i < lines; i++)
        count_line(text[i]);
    swarm_roi_end();

    uint64_t sum = 0;
    for (int bucket = 0; bucket < BUCKETS; bucket++)
        for (const Entry* entry = table[bucket]; entry; entry = entry->next)
            sum = checksum(sum + entry->count, entry->word, strlen(entry->word));
    print_checksum(sum);
}
