// Checks a run by keeping its own books: it applies the transactions to plain maps of the numbers
// that they touch, with none of the kernels' steps, and then compares the tables with those.
#pragma once

#include <map>

#include "steps.h"

class Audit {
    struct Totals {
        int64_t amount;
        uint32_t count;
        bool operator==(const Totals& other) const {
            return amount == other.amount && count == other.count;
        }
    };
    using Quantities = std::array<uint32_t, 4>;
    static Quantities quantities(const Stock& row) {
        return {row.quantity, row.year_to_date, row.orders, row.remote_orders};
    }

    const std::vector<Transaction>& requests;
    std::map<Key, int64_t> warehouse_takings;
    // Takings and the next order; balances and payments.
    std::map<Key, Totals> districts, customers;
    std::map<Key, Quantities> stock;
    std::vector<Reply> replies;
    size_t rows_to_add = 0;

    Totals& district(const Tables& before, uint32_t id) {
        const District& row = *before.districts.find(id);
        return districts.try_emplace(id, Totals{row.year_to_date, row.next_order}).first->second;
    }

    Reply pay(const Tables& before, const Transaction& request, const std::vector<Key>& names) {
        uint32_t id = request.customer, home = warehouse_of(request.district);
        if (id == 0) {
            auto from = [&](uint32_t name) {
                return std::lower_bound(names.begin(), names.end(),
                                        name_key(request.customer_district, name, 0, 0));
            };
            auto first = from(request.last_name), last = from(request.last_name + 1);
            id = uint16_t(first[(last - first + 1) / 2 - 1]);
        }
        warehouse_takings.try_emplace(home, before.warehouses.find(home)->year_to_date)
            .first->second += request.amount;
        district(before, request.district).amount += request.amount;
        Key key = pair_key(request.customer_district, id);
        const Customer& row = *before.customers.find(key);
        Totals& account =
            customers.try_emplace(key, Totals{row.balance, row.payments}).first->second;
        account = {account.amount - request.amount, account.count + 1};
        rows_to_add++;
        return {id, account.amount};
    }

    Reply order(const Tables& before, const Transaction& request, uint32_t items) {
        const Line *first = request.lines, *last = first + request.line_count;
        if (std::any_of(first, last, [&](Line line) { return line.item > items; }))
            return {0, 0};
        uint32_t home = warehouse_of(request.district);
        for (const Line* line = first; line != last; line++) {
            Key key = pair_key(line->supplier, line->item);
            auto& [left, sold, orders, remote] =
                stock.try_emplace(key, quantities(*before.stock.find(key))).first->second;
            left = 10 + (left + 91 - 10 - line->quantity) % 91;
            sold += line->quantity, orders++, remote += line->supplier != home;
        }
        rows_to_add += 2 + request.line_count;
        uint32_t taxes =
            before.warehouses.find(home)->tax + before.districts.find(request.district)->tax;
        uint32_t discount =
            before.customers.find(pair_key(request.district, request.customer))->discount;
        return {district(before, request.district).count++, order_rate(taxes, discount)};
    }

    // Whether the transaction's new rows are all there.
    static bool is_recorded(const Tables& after, const Transaction& request, uint32_t id,
                            uint32_t date) {
        const Tables::Partition& part = after.partitions[request.customer_district];
        if (request.is_payment()) {
            const History* row = part.history.find(pair_key(id, date));
            return row && row->amount == request.amount && row->district == request.district;
        }
        for (uint32_t number = 0; number < request.line_count; number++) {
            const OrderLine* row = part.order_lines.find(line_key(id, number));
            Line line = request.lines[number];
            if (!row || row->line.item != line.item ||
                row->amount != line.quantity * after.items.find(line.item)->price)
                return false;
        }
        const Order* row = part.orders.find(id);
        return row && row->date == date && row->customer == request.customer &&
               part.new_orders.find(id);
    }

  public:
    Audit(const Tables& before, const std::vector<Transaction>& requests, Scale scale)
        : requests(requests) {
        std::vector<Key> names;
        before.customer_names.scan(0, UINT64_MAX, [&](Key key, Nothing) { names.push_back(key); });
        for (const Transaction& request : requests)
            replies.push_back(request.is_payment() ? pay(before, request, names)
                                                   : order(before, request, scale.items));
    }

    template <typename ReplyTo> void check(const Tables& after, ReplyTo reply_to) const {
        for (uint32_t date = 0; date < requests.size(); date++) {
            Reply reply = reply_to(date);
            require(reply.id == replies[date].id && reply.figure == replies[date].figure &&
                        (reply.id == 0 || is_recorded(after, requests[date], reply.id, date)),
                    [&] { return "outcome of transaction " + std::to_string(date + 1); });
        }
        auto compare = [](const char* table, const auto& books, const auto& index, auto numbers) {
            for (const auto& [key, expected] : books)
                require(numbers(*index.find(key)) == expected,
                        [&] { return std::string("row of ") + table; });
        };
        compare("warehouses", warehouse_takings, after.warehouses,
                [](const Warehouse& row) { return row.year_to_date; });
        compare("districts", districts, after.districts,
                [](const District& row) { return Totals{row.year_to_date, row.next_order}; });
        compare("customers", customers, after.customers,
                [](const Customer& row) { return Totals{row.balance, row.payments}; });
        compare("stock", stock, after.stock, quantities);

        size_t rows = 0;
        auto count = [&](const auto&... index) {
            (index.scan(0, UINT64_MAX, [&](Key, const auto&) { rows++; }), ...);
        };
        for (const Tables::Partition& part : after.partitions)
            count(part.orders, part.new_orders, part.order_lines, part.history);
        require(rows == rows_to_add, [] { return "number of new rows"; });
    }
};
