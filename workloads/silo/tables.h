// TPC-C's tables, with its columns and their sizes, and their first contents. The tables of orders
// and history start empty, since new-order and payment only add to them.
#pragma once

#include <array>

#include "index.h"
#include "transactions.h"

template <size_t Length> using Chars = std::array<char, Length>;

struct Address {
    Chars<20> street, street_2, city;
    Chars<2> state;
    Chars<9> zip;
};

// Rows start cache lines, so that no two share one.
struct alignas(64) Warehouse {
    Chars<10> name;
    Address address;
    uint32_t tax;
    int64_t year_to_date;
};

struct District : Warehouse {
    uint32_t next_order;
};

struct alignas(64) Customer {
    int64_t balance, paid;
    uint32_t payments, deliveries, discount, credit_limit, since;
    bool has_bad_credit;
    Chars<16> first_name, last_name, phone;
    Address address;
    Chars<500> data;
};

struct alignas(64) Item {
    uint32_t price, image;
    Chars<24> name;
    Chars<51> data;
};

struct alignas(64) Stock {
    uint32_t quantity, year_to_date, orders, remote_orders;
    Chars<51> data;
    Chars<24> district_info[districts_per_warehouse];
};

struct Order {
    uint32_t customer, date, carrier, line_count;
    bool all_local;
};

struct OrderLine {
    Line line;
    uint32_t amount, delivery_date;
    bool is_brand;
    Chars<24> district_info;
};

struct History {
    uint32_t district, amount;
    Chars<24> data;
};

// The row of an index whose key says everything.
struct Nothing {};

inline Key pair_key(uint64_t high, uint32_t low) { return high << 32 | low; }
inline Key line_key(uint32_t order, uint32_t number) { return pair_key(order, number); }

// Sorts a district's customers by last name, and then by the start of the first.
inline Key name_key(uint32_t district, uint32_t last_name, uint16_t first_name, uint16_t customer) {
    return pair_key(district * 1000 + last_name, uint32_t(first_name) << 16 | customer);
}

constexpr const char* brand_mark = "ORIGINAL";

struct Tables {
    Index<Warehouse> warehouses;
    Index<District> districts;
    // By district and customer.
    Index<Customer> customers;
    Index<Nothing> customer_names;
    Index<Item> items;
    // By warehouse and item.
    Index<Stock> stock;

    // The tables that grow have an index for each district.
    struct Partition {
        Index<Order> orders;
        Index<Nothing> new_orders;
        Index<OrderLine> order_lines;
        // By customer and date.
        Index<History> history;
    };
    std::vector<Partition> partitions;

    Tables(Scale scale, Random random) : partitions(scale.districts() + 1), random(random) {
        for (uint32_t id = 1; id <= scale.items; id++)
            fill_item(items.insert(id));
        for (uint32_t id = 1; id <= scale.warehouses; id++) {
            fill_office(warehouses.insert(id), districts_per_warehouse * scale.customers);
            for (uint32_t item = 1; item <= scale.items; item++)
                fill_stock(stock.insert(pair_key(id, item)));
        }
        for (uint32_t id = 1; id <= scale.districts(); id++) {
            District& district = districts.insert(id);
            fill_office(district, scale.customers);
            district.next_order = scale.customers + 1;
            for (uint32_t customer = 1; customer <= scale.customers; customer++)
                add_customer(id, customer, scale);
        }
    }

  private:
    static constexpr int64_t first_payment = 1000;
    Random random;

    // Filler text repeats one letter, since making it is most of the time that loading takes.
    template <typename Field> void scribble(Field& field) {
        std::memset(&field, 'a' + random.below(26), sizeof field);
    }

    void describe(Chars<51>& data) {
        scribble(data);
        uint32_t length = between(random, 26, 50);
        data[length] = '\0';
        if (size_t size = std::strlen(brand_mark); random.below(10) == 0)
            std::memcpy(&data[random.below(length - size)], brand_mark, size);
    }

    void fill_item(Item& item) {
        item.price = between(random, 100, 10000);
        item.image = between(random, 1, 10000);
        scribble(item.name);
        describe(item.data);
    }

    void fill_stock(Stock& row) {
        row.quantity = between(random, 10, 100);
        scribble(row.district_info);
        describe(row.data);
    }

    void fill_office(Warehouse& office, uint32_t customer_count) {
        scribble(office.name);
        scribble(office.address);
        office.tax = between(random, 0, 2000);
        office.year_to_date = first_payment * customer_count;
    }

    void add_customer(uint32_t district, uint32_t id, Scale scale) {
        static constexpr const char* syllables[] = {"BAR", "OUGHT", "ABLE",  "PRI",   "PRES",
                                                    "ESE", "ANTI",  "CALLY", "ATION", "EING"};
        Customer& row = customers.insert(pair_key(district, id));
        row.balance = -first_payment, row.paid = first_payment, row.payments = 1;
        row.credit_limit = 5000000;
        row.discount = between(random, 0, 5000);
        row.has_bad_credit = random.below(10) == 0;
        uint32_t name =
            id <= scale.last_names() ? id - 1 : skewed(random, 255, 0, scale.last_names() - 1);
        for (uint32_t place : {100, 10, 1})
            std::strcat(row.last_name.data(), syllables[name / place % 10]);
        scribble(row.first_name);
        scribble(row.phone);
        scribble(row.address);
        scribble(row.data);
        customer_names.insert(name_key(district, name, row.first_name[0], id));
    }
};
