// TPC-C's new-order and payment requests, read or generated. All ids count from 1, money is in
// cents, and rates are in hundredths of a percent.
#pragma once

#include <vector>

#include "../common/random.h"
#include "../common/scanner.h"

constexpr uint32_t districts_per_warehouse = 10, max_lines = 15, max_quantity = 10;
constexpr uint32_t max_customers = 3000, max_payment = 500000;

struct Scale {
    uint32_t warehouses, items;
    // In each district.
    uint32_t customers;

    uint32_t districts() const { return warehouses * districts_per_warehouse; }
    // A last name is three syllables, one for each digit of its number.
    uint32_t last_names() const { return std::min(customers, 1000u); }
};

// Districts are numbered through all the warehouses.
inline uint32_t district_id(uint32_t warehouse, uint32_t district) {
    return (warehouse - 1) * districts_per_warehouse + district;
}
inline uint32_t warehouse_of(uint32_t district) {
    return (district - 1) / districts_per_warehouse + 1;
}

struct Line {
    uint32_t item;
    uint16_t supplier, quantity;
};

struct Transaction {
    uint32_t district;
    // A customer of 0 is to be found by last name.
    uint32_t customer_district, customer, last_name;
    // A payment has an amount, and a new order has lines.
    uint32_t amount, line_count;
    Line lines[max_lines];

    bool is_payment() const { return line_count == 0; }
};

inline uint32_t between(Random& random, uint32_t low, uint32_t high) {
    return low + random.below(high - low + 1);
}

// The specification's NURand, which favours some values.
inline uint32_t skewed(Random& random, uint32_t mask, uint32_t low, uint32_t high) {
    uint32_t bits = between(random, 0, mask);
    return (bits | between(random, low, high)) % (high - low + 1) + low;
}

// The specification's mix, without the three rare kinds: 45 new orders to 43 payments.
inline Transaction random_transaction(Scale scale, Random& random) {
    auto percent = [&](uint32_t chance) { return random.below(100) < chance; };
    uint32_t home = between(random, 1, scale.warehouses);
    auto remote = [&] {
        return scale.warehouses == 1
                   ? home
                   : (home + random.below(scale.warehouses - 1)) % scale.warehouses + 1;
    };
    auto district_in = [&](uint32_t warehouse) {
        return district_id(warehouse, between(random, 1, districts_per_warehouse));
    };
    Transaction made{};
    made.district = made.customer_district = district_in(home);
    made.customer = skewed(random, 1023, 1, scale.customers);
    if (random.below(45 + 43) < 43) {
        made.amount = between(random, 100, max_payment);
        if (percent(15))
            made.customer_district = district_in(remote());
        if (percent(60))
            made.customer = 0, made.last_name = skewed(random, 255, 0, scale.last_names() - 1);
        return made;
    }
    made.line_count = between(random, 5, max_lines);
    for (uint32_t i = 0; i < made.line_count; i++)
        made.lines[i] = {skewed(random, 8191, 1, scale.items),
                         uint16_t(percent(1) ? remote() : home),
                         uint16_t(between(random, 1, max_quantity))};
    // An item that does not exist rolls the order back.
    if (percent(1))
        made.lines[made.line_count - 1].item = scale.items + 1;
    return made;
}

// Each line is one of
//   new-order WAREHOUSE DISTRICT CUSTOMER, then ITEM SUPPLIER QUANTITY for each line of the order
//   payment WAREHOUSE DISTRICT CENTS WAREHOUSE DISTRICT, then CUSTOMER or `name NUMBER`
inline std::vector<Transaction> read_transactions(const std::string& path, Scale scale) {
    Text text(path);
    Scanner in(text);
    auto warehouse = [&] {
        return in.number("a warehouse (see --warehouses)", 1, scale.warehouses);
    };
    auto district = [&] {
        uint32_t home = warehouse();
        return district_id(home, in.number("a district", 1, districts_per_warehouse));
    };
    auto customer = [&] { return in.number("a customer", 1, scale.customers); };
    std::vector<Transaction> all;
    for (; in.find_data('#'); in.finish_line()) {
        Transaction& read = all.emplace_back();
        if (in.accept("payment")) {
            read.district = district();
            read.amount = in.number("an amount in cents", 1, max_payment);
            read.customer_district = district();
            if (in.accept("name"))
                read.last_name = in.number("a last name's number", 0, scale.last_names() - 1);
            else
                read.customer = customer();
        } else if (in.accept("new-order")) {
            read.district = read.customer_district = district();
            read.customer = customer();
            do {
                if (read.line_count == max_lines)
                    in.error("an order has at most " + std::to_string(max_lines) + " lines");
                read.lines[read.line_count++] = {
                    uint32_t(in.number("an item", 1, UINT32_MAX)), uint16_t(warehouse()),
                    uint16_t(in.number("a quantity", 1, max_quantity))};
            } while (!in.at_line_end());
        } else {
            in.expected("`new-order` or `payment`");
        }
    }
    if (all.empty())
        fail(text.name + " has no transactions");
    return all;
}
