// Each transaction owns a range of timestamps, and is cut into tasks that each use one index. A
// task's hint is its row's table and primary key, which are known before the row's address is.

#include <swarm/aligned.h>

#include "../common/spawn.h"
#include "problem.h"

// An order changes nothing until all its items are known to exist, and its lines need their stock.
enum : Timestamp { read_step, write_step, line_step, steps };

enum class Table : uint64_t {
    warehouse,
    district,
    customer,
    name,
    item,
    stock,
    order,
    new_order,
    line,
    history
};

// What one line of an order has taken from stock.
struct Supply {
    const Stock* stock;
    uint32_t price;
    bool is_brand;
};

// What one transaction's tasks tell each other. Each part is written by a different task.
struct Progress {
    swarm::aligned<bool> rolled_back;
    swarm::aligned<Supply> supplies[max_lines];
    OrderLine* rows[max_lines];
    swarm::aligned<Reply> reply;
};

static Tables* tables;
static const Transaction* requests;
static std::vector<Progress> progress;

static uint32_t date_of(Timestamp ts) { return ts / steps; }
static const Transaction& request_at(Timestamp ts) { return requests[date_of(ts)]; }
static Progress& progress_at(Timestamp ts) { return progress[date_of(ts)]; }

static uint64_t hint(Table table, Key key) { return uint64_t(table) << 60 ^ key; }

static void update_stock(Timestamp ts, uint32_t number, uint32_t price, bool brand) {
    if (progress_at(ts).rolled_back)
        return;
    const Transaction& request = request_at(ts);
    const Stock& stock = take_stock(*tables, request.district, request.lines[number]);
    progress_at(ts).supplies[number] = Supply{&stock, price, brand && is_brand(stock.data)};
}

static void read_item(Timestamp ts, uint32_t number) {
    Line line = request_at(ts).lines[number];
    if (const Item* item = tables->items.find(line.item))
        swarm::enqueue(update_stock, ts + write_step,
                       hint(Table::stock, pair_key(line.supplier, line.item)), number, item->price,
                       is_brand(item->data));
    else
        progress_at(ts).rolled_back = true;
}

static void fill_line(Timestamp ts, uint32_t number, OrderLine* row) {
    const Transaction& request = request_at(ts);
    const Supply& supply = progress_at(ts).supplies[number];
    // Only a task that has run too early finds no stock, and it will abort.
    if (supply.stock != nullptr)
        *row = priced_line(request.district, request.lines[number], supply.price, *supply.stock,
                           supply.is_brand);
}

// An order's lines go side by side in their index, so a task for each would only conflict.
static void insert_lines(Timestamp ts, uint32_t district, uint32_t id) {
    uint32_t count = request_at(ts).line_count;
    OrderLine** rows = progress_at(ts).rows;
    for (uint32_t number = 0; number < count; number++)
        rows[number] = &add_line(*tables, district, id, number);
    swarm::enqueue_all(
        swarm::u32it(0), swarm::u32it(count),
        [=](Timestamp ts, uint32_t number) {
            Key key = line_key(id, number) ^ district << 8;
            swarm::enqueue(fill_line, ts, hint(Table::line, key), number, rows[number]);
        },
        ts + line_step - write_step);
}

static void insert_order(Timestamp ts, uint32_t id) {
    add_order(*tables, request_at(ts), id, date_of(ts));
}

static void insert_new_order(Timestamp, uint32_t district, uint32_t id) {
    tables->partitions[district].new_orders.insert(id);
}

static void read_customer(Timestamp ts, Key key, uint32_t id, uint32_t taxes) {
    progress_at(ts).reply = Reply{id, order_rate(taxes, tables->customers.find(key)->discount)};
}

static void read_warehouse(Timestamp ts, uint32_t id, uint32_t district_tax) {
    const Transaction& request = request_at(ts);
    uint32_t taxes = district_tax + tables->warehouses.find(warehouse_of(request.district))->tax;
    Key key = pair_key(request.district, request.customer);
    swarm::enqueue(read_customer, ts, hint(Table::customer, key), key, id, taxes);
}

static void open_order(Timestamp ts, uint32_t district) {
    if (progress_at(ts).rolled_back)
        return;
    District& row = *tables->districts.find(district);
    uint32_t id = row.next_order++;
    // A district's new rows all go at the end of one index, so the key's first column is the hint.
    swarm::enqueue(insert_lines, ts, hint(Table::line, district), district, id);
    swarm::enqueue(insert_order, ts, hint(Table::order, district), id);
    swarm::enqueue(insert_new_order, ts, hint(Table::new_order, district), district, id);
    swarm::enqueue(read_warehouse, ts, hint(Table::warehouse, warehouse_of(district)), id, row.tax);
}

static void new_order(Timestamp ts) {
    const Transaction& request = request_at(ts);
    swarm::enqueue(open_order, ts + write_step, hint(Table::district, request.district),
                   request.district);
    swarm::enqueue_all<NOHINT, swarm::max_children - 1>(
        swarm::u32it(0), swarm::u32it(request.line_count),
        [lines = request.lines](Timestamp ts, uint32_t number) {
            swarm::enqueue(read_item, ts, hint(Table::item, lines[number].item), number);
        },
        ts);
}

static void pay_warehouse(Timestamp, uint32_t id, uint32_t amount) {
    tables->warehouses.find(id)->year_to_date += amount;
}

static void pay_district(Timestamp, uint32_t id, uint32_t amount) {
    tables->districts.find(id)->year_to_date += amount;
}

static void update_customer(Timestamp ts, uint32_t id) {
    progress_at(ts).reply = charge_customer(*tables, request_at(ts), id);
}

static void insert_history(Timestamp ts, uint32_t id) {
    add_history(*tables, request_at(ts), id, date_of(ts));
}

static void bill(Timestamp ts, uint32_t district, uint32_t id) {
    swarm::enqueue(update_customer, ts, hint(Table::customer, pair_key(district, id)), id);
    swarm::enqueue(insert_history, ts, hint(Table::history, district), id);
}

static void find_customer(Timestamp ts, uint32_t district, uint32_t last_name) {
    bill(ts, district, customer_named(*tables, district, last_name));
}

static void payment(Timestamp ts) {
    const Transaction& request = request_at(ts);
    uint32_t home = warehouse_of(request.district), district = request.customer_district;
    swarm::enqueue(pay_warehouse, ts, hint(Table::warehouse, home), home, request.amount);
    swarm::enqueue(pay_district, ts, hint(Table::district, request.district), request.district,
                   request.amount);
    if (request.customer != 0)
        bill(ts, district, request.customer);
    else
        swarm::enqueue(find_customer, ts, hint(Table::name, pair_key(district, request.last_name)),
                       district, request.last_name);
}

int main(int argc, char** argv) {
    DatabaseProblem problem(argc, argv);
    requests = problem.requests.data();
    time_kernel(
        problem.options.repeat,
        [&] {
            problem.reset();
            tables = problem.tables;
            progress.assign(problem.requests.size(), {});
        },
        [] {
            spawn_in_order<steps>(progress.size(), [](Timestamp ts, uint64_t date) {
                swarm::enqueue(requests[date].is_payment() ? payment : new_order, ts, NOHINT);
            });
            swarm::run();
        });
    problem.report([](uint32_t date) { return progress[date].reply.value; });
}
