// The steps of the two transactions. Each finds one row through an index, and reads or changes it.
// A transaction's date is its place in the order.
#pragma once

#include "tables.h"

// What the client is told. An order that is rolled back gets zeroes.
struct Reply {
    // The new order, or the customer who paid.
    uint32_t id;
    // What the order's tax and discount multiply its cost by, times 10^8; or the new balance.
    int64_t figure;
};

inline int64_t order_rate(uint32_t taxes, uint32_t discount) {
    return int64_t(10000 + taxes) * (10000 - discount);
}

inline bool is_brand(const Chars<51>& data) {
    return std::strstr(data.data(), brand_mark) != nullptr;
}

inline void add_order(Tables& tables, const Transaction& request, uint32_t id, uint32_t date) {
    auto is_local = [home = warehouse_of(request.district)](Line line) {
        return line.supplier == home;
    };
    tables.partitions[request.district].orders.insert(id) = {
        request.customer, date, 0, request.line_count,
        std::all_of(request.lines, request.lines + request.line_count, is_local)};
}

inline const Stock& take_stock(Tables& tables, uint32_t district, Line line) {
    Stock& stock = *tables.stock.find(pair_key(line.supplier, line.item));
    stock.quantity += (stock.quantity >= line.quantity + 10u ? 0 : 91) - line.quantity;
    stock.year_to_date += line.quantity;
    stock.orders++;
    stock.remote_orders += line.supplier != warehouse_of(district);
    return stock;
}

inline OrderLine& add_line(Tables& tables, uint32_t district, uint32_t order, uint32_t number) {
    return tables.partitions[district].order_lines.insert(line_key(order, number));
}

// `stock` gives only text that never changes.
inline OrderLine priced_line(uint32_t district, Line line, uint32_t price, const Stock& stock,
                             bool is_brand) {
    return {line, line.quantity * price, 0, is_brand,
            stock.district_info[(district - 1) % districts_per_warehouse]};
}

// Of the customers with the last name, the middle one by first name.
inline uint32_t customer_named(const Tables& tables, uint32_t district, uint32_t last_name) {
    uint16_t found[max_customers];
    size_t count = 0;
    tables.customer_names.scan(name_key(district, last_name, 0, 0),
                               name_key(district, last_name, UINT16_MAX, UINT16_MAX),
                               [&](Key key, Nothing) { found[count++] = uint16_t(key); });
    return found[(count - 1) / 2];
}

inline Reply charge_customer(Tables& tables, const Transaction& request, uint32_t id) {
    Customer& customer = *tables.customers.find(pair_key(request.customer_district, id));
    customer.balance -= request.amount;
    customer.paid += request.amount;
    customer.payments++;
    if (customer.has_bad_credit) {
        char note[64];
        size_t length = std::snprintf(note, sizeof note, "%u %u %u %u|", id,
                                      request.customer_district, request.district, request.amount);
        std::memmove(&customer.data[length], &customer.data[0], customer.data.size() - length);
        std::memcpy(&customer.data[0], note, length);
    }
    return {id, customer.balance};
}

// The names lie a cache line before the totals that payments change.
inline void add_history(Tables& tables, const Transaction& request, uint32_t customer,
                        uint32_t date) {
    History& row =
        tables.partitions[request.customer_district].history.insert(pair_key(customer, date));
    row.district = request.district;
    row.amount = request.amount;
    const Chars<10>& warehouse = tables.warehouses.find(warehouse_of(request.district))->name;
    const Chars<10>& district = tables.districts.find(request.district)->name;
    row.data.fill(' ');
    std::copy(warehouse.begin(), warehouse.end(), row.data.begin());
    std::copy(district.begin(), district.end(), row.data.end() - district.size());
}
