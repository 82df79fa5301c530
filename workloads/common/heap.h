// The priority queue of the serial searches: a four-way heap of nodes by distance.
#pragma once

#include "graph.h"

struct Entry {
    uint64_t distance;
    uint64_t node;
};

// Unused entries are infinitely far, which stands in for bounds checks.
class Heap {
    static constexpr size_t ways = 4;
    Entry* entries;
    size_t size = 0;

    static size_t parent(size_t child) { return (child - 1) / ways; }

  public:
    static std::vector<Entry> storage_for(size_t pushes) {
        return std::vector<Entry>(pushes + ways, {unreached, 0});
    }

    explicit Heap(Entry* storage) : entries(storage) {}

    bool empty() const { return size == 0; }

    void push(Entry entry) {
        size_t hole = size++;
        for (; hole > 0 && entry.distance < entries[parent(hole)].distance; hole = parent(hole))
            entries[hole] = entries[parent(hole)];
        entries[hole] = entry;
    }

    Entry pop() {
        Entry *hole = entries, *end = entries + --size;
        Entry top = *hole, last = *end;
        for (Entry* first; (first = entries + (hole - entries) * ways + 1) < end;) {
            Entry* child = first;
            uint64_t least = first->distance;
            for (size_t i = 1; i < ways; i++) {
                if (first[i].distance < least) {
                    child = first + i;
                    least = child->distance;
                }
            }
            if (least >= last.distance)
                break;
            *hole = {least, child->node};
            hole = child;
        }
        *hole = last;
        end->distance = unreached;
        return top;
    }
};
