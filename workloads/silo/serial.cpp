// Runs the transactions one after another, with no concurrency control at all.

#include "problem.h"

static Reply new_order(Tables& tables, const Transaction& request, uint32_t date) {
    const Item* items[max_lines];
    for (uint32_t number = 0; number < request.line_count; number++)
        if (!(items[number] = tables.items.find(request.lines[number].item)))
            return {0, 0};
    District& district = *tables.districts.find(request.district);
    uint32_t id = district.next_order++;
    add_order(tables, request, id, date);
    tables.partitions[request.district].new_orders.insert(id);
    for (uint32_t number = 0; number < request.line_count; number++) {
        const Item& item = *items[number];
        Line line = request.lines[number];
        const Stock& stock = take_stock(tables, request.district, line);
        add_line(tables, request.district, id, number) = priced_line(
            request.district, line, item.price, stock, is_brand(item.data) && is_brand(stock.data));
    }
    uint32_t taxes = district.tax + tables.warehouses.find(warehouse_of(request.district))->tax;
    const Customer& customer = *tables.customers.find(pair_key(request.district, request.customer));
    return {id, order_rate(taxes, customer.discount)};
}

static Reply payment(Tables& tables, const Transaction& request, uint32_t date) {
    tables.warehouses.find(warehouse_of(request.district))->year_to_date += request.amount;
    tables.districts.find(request.district)->year_to_date += request.amount;
    uint32_t id = request.customer != 0
                      ? request.customer
                      : customer_named(tables, request.customer_district, request.last_name);
    add_history(tables, request, id, date);
    return charge_customer(tables, request, id);
}

int main(int argc, char** argv) {
    DatabaseProblem problem(argc, argv);
    std::vector<Reply> replies(problem.requests.size());
    time_kernel(
        problem.options.repeat, [&] { problem.reset(); },
        [&] {
            for (uint32_t date = 0; date < replies.size(); date++) {
                const Transaction& request = problem.requests[date];
                replies[date] =
                    (request.is_payment() ? payment : new_order)(*problem.tables, request, date);
            }
        });
    problem.report([&](uint32_t date) { return replies[date]; });
}
