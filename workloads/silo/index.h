// An in-memory B+ tree from keys to rows. It has no locks or versions: tasks need none.
#pragma once

#include <algorithm>
#include <cstdint>

using Key = uint64_t;

// It owns its rows, which never move. Aligned, so that a new root disturbs no other index.
template <typename Row> class alignas(64) Index {
    static constexpr size_t capacity = 15;

    // Slot i holds keys from keys[i] on: a row in a leaf, and otherwise a subtree.
    struct alignas(64) Page {
        uint32_t count = 0;
        bool is_leaf = true;
        Key keys[capacity];
        void* slots[capacity];

        // How many keys are at most `key`.
        size_t rank(Key key) const {
            static_assert(capacity == 15, "four halvings search a page");
            size_t slot = 0;
            for (size_t step = 8; step > 0; step /= 2)
                if (slot + step <= count && keys[slot + step - 1] <= key)
                    slot += step;
            return slot;
        }

        Page* child(size_t slot) const { return static_cast<Page*>(slots[slot]); }

        void insert(size_t slot, Key key, void* value) {
            for (size_t i = count++; i > slot; i--)
                keys[i] = keys[i - 1], slots[i] = slots[i - 1];
            keys[slot] = key, slots[slot] = value;
        }

        // Makes room for `key` in the full child at `slot`. Keys that only rise leave pages full.
        void split_child(size_t slot, Key key) {
            Page *left = child(slot), *right = new Page;
            size_t kept = key > left->keys[capacity - 1] ? capacity - 1 : capacity / 2;
            right->is_leaf = left->is_leaf;
            right->count = capacity - kept;
            std::copy(left->keys + kept, left->keys + capacity, right->keys);
            std::copy(left->slots + kept, left->slots + capacity, right->slots);
            left->count = kept;
            insert(slot + 1, right->keys[0], right);
        }
    };

    Page* root = new Page;

    template <typename Visit> static void scan(const Page* page, Key low, Key high, Visit& visit) {
        size_t slot = std::max<size_t>(page->rank(low), 1) - 1;
        for (; slot < page->count && page->keys[slot] <= high; slot++) {
            if (!page->is_leaf)
                scan(page->child(slot), low, high, visit);
            else if (page->keys[slot] >= low)
                visit(page->keys[slot], *static_cast<const Row*>(page->slots[slot]));
        }
    }

    static void destroy(Page* page) {
        for (size_t slot = 0; slot < page->count; slot++)
            page->is_leaf ? delete static_cast<Row*>(page->slots[slot])
                          : destroy(page->child(slot));
        delete page;
    }

  public:
    Index() = default;
    Index(const Index&) = delete;
    ~Index() { destroy(root); }

    // Null if there is no such row.
    Row* find(Key key) const {
        const Page* page = root;
        while (!page->is_leaf)
            page = page->child(page->rank(key) - 1);
        size_t rank = page->rank(key);
        return rank > 0 && page->keys[rank - 1] == key ? static_cast<Row*>(page->slots[rank - 1])
                                                       : nullptr;
    }

    // Adds a blank row under a new key. Full pages are split on the way down.
    Row& insert(Key key) {
        if (root->count == capacity) {
            Page* above = new Page;
            above->is_leaf = false;
            above->insert(0, 0, root);
            root = above;
        }
        Page* page = root;
        while (!page->is_leaf) {
            size_t slot = page->rank(key) - 1;
            if (page->child(slot)->count == capacity) {
                page->split_child(slot, key);
                slot += key >= page->keys[slot + 1];
            }
            page = page->child(slot);
        }
        Row* row = new Row();
        page->insert(page->rank(key), key, row);
        return *row;
    }

    // Calls visit(key, row) for the keys from `low` to `high`, in order.
    template <typename Visit> void scan(Key low, Key high, Visit visit) const {
        scan(root, low, high, visit);
    }
};
