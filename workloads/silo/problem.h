// An in-memory database, like Silo, that runs TPC-C transactions as if one at a time, in order.
#pragma once

#include <cinttypes>

#include "../common/command_line.h"
#include "../common/region.h"
#include "audit.h"

constexpr const char* database_usage = R"(TRANSACTIONS [OPTION]...

TRANSACTIONS is tpcc:COUNT for TPC-C's random mix, - for standard input, or a file of lines
  new-order WAREHOUSE DISTRICT CUSTOMER ITEM SUPPLIER QUANTITY [ITEM SUPPLIER QUANTITY]...
  payment WAREHOUSE DISTRICT CENTS CUSTOMER'S-WAREHOUSE CUSTOMER'S-DISTRICT CUSTOMER|name NUMBER

  --warehouses N  (4)
  --items N       (100000)
  --customers N   in each of a warehouse's ten districts (3000)
)";

class DatabaseProblem {
    CommandLine line;
    std::optional<Audit> audit;

  public:
    Scale scale{uint32_t(line.number("--warehouses", 1, 1000).value_or(4)),
                uint32_t(line.number("--items", 1, 1000000).value_or(100000)),
                uint32_t(line.number("--customers", 1, max_customers).value_or(max_customers))};
    Options options{line, {"fine"}};
    std::vector<Transaction> requests = load_requests();
    // Never freed at exit, which would take as long as a short kernel.
    Tables* tables = nullptr;

    DatabaseProblem(int argc, char** argv)
        : line(argc, argv, std::string(database_usage) + common_usage) {}

    void reset() {
        delete tables;
        tables = new Tables(scale, Random(options.seed).keyed(scale.items));
        audit.emplace(*tables, requests, scale);
    }

    // Checks the tables and the replies, which reply_to(transaction) gives, and prints a summary.
    template <typename ReplyTo> void report(ReplyTo reply_to) const {
        audit->check(*tables, reply_to);
        uint64_t orders = 0, payments = 0, billed = 0, brands = 0;
        int64_t balances = 0;
        for (uint32_t date = 0; date < requests.size(); date++) {
            const Transaction& request = requests[date];
            Reply reply = reply_to(date);
            if (request.is_payment()) {
                payments++, balances += reply.figure;
            } else if (reply.id != 0) {
                uint64_t cost = 0;
                tables->partitions[request.district].order_lines.scan(
                    line_key(reply.id, 0), line_key(reply.id, max_lines),
                    [&](Key, const OrderLine& row) { cost += row.amount, brands += row.is_brand; });
                orders++, billed += cost * reply.figure / order_rate(0, 0);
            }
        }
        std::printf("new orders: %" PRIu64 "\nrolled back: %" PRIu64 "\npayments: %" PRIu64
                    "\ncents billed: %" PRIu64 "\nbrand-name lines: %" PRIu64
                    "\nsum of new balances: %" PRId64 "\n",
                    orders, requests.size() - orders - payments, payments, billed, brands,
                    balances);
    }

  private:
    std::vector<Transaction> load_requests() const {
        Recipe recipe(options.input);
        if (recipe.kind != "tpcc")
            return read_transactions(options.input, scale);
        std::vector<Transaction> drawn(
            parse_number("the number of transactions", recipe.sizes, 1, 1 << 24));
        Random random(options.seed);
        for (Transaction& request : drawn)
            request = random_transaction(scale, random);
        return drawn;
    }
};
