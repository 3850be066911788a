// A maintained join: change one row of either side, in tables and in ones a hundred times as large.
#include <array>
#include <random>

#include "database.h"
#include "harness.h"

namespace bench {
namespace {

struct JoinChange {
  const char* name;
  // Its parameters are a row's key and a new number.
  const char* sql;
  bool makes_key;
};

constexpr auto kJoinChanges = std::to_array<JoinChange>({
    {"insert an order", "INSERT INTO orders VALUES ($1, $2, 0)", true},
    {"update an order", "UPDATE orders SET amount = $2 WHERE id = $1", false},
    {"update a customer", "UPDATE customers SET credit = $2 WHERE id = $1", false},
    {"delete a customer", "DELETE FROM customers WHERE id = $1 AND $2 >= 0", false},
});

// Both tables have as many rows, and each order starts with a customer of its own, anywhere in their table.
class JoinedTables {
 public:
  explicit JoinedTables(size_t rows) : rows_(static_cast<int64_t>(rows)), next_key_(rows_) {
    const std::string series = " FROM generate_series(0, " + std::to_string(rows - 1) + ") AS g(i);";
    const std::string script =
        "CREATE TABLE customers (id BIGINT PRIMARY KEY, credit BIGINT);"
        "CREATE TABLE orders (id BIGINT PRIMARY KEY, customer BIGINT, amount BIGINT);"
        "INSERT INTO customers SELECT i, i % 1000" +
        series + "INSERT INTO orders SELECT i, i * 7919 % " + std::to_string(rows) + ", i % 97" + series +
        "CREATE MATERIALIZED VIEW results AS " + kQuery;
    database_.run_script(script);
  }

  void measure(size_t change, size_t times) {
    const Owned<freshet_statement> statement = database_.prepare(kJoinChanges[change].sql);
    for (size_t i = 0; i < times; ++i) {
      freshet_bind_int64(statement.get(), 1, kJoinChanges[change].makes_key ? next_key_++ : any_key());
      freshet_bind_int64(statement.get(), 2, any_key());
      seconds_[change].push_back(seconds_for([&] { call(freshet_run, statement.get(), nullptr); }));
    }
  }

  Latency latency(size_t change) const { return Latency(seconds_[change]); }
  std::string size() const { return count_of(static_cast<size_t>(rows_)) + " rows"; }

  void check() {
    require_same("Freshet", totals("results"), totals(std::string("(") + kQuery + ") AS joined"));
  }

 private:
  static constexpr const char* kQuery =
      "SELECT o.id, o.amount, c.credit FROM orders o JOIN customers c ON o.customer = c.id";

  int64_t any_key() { return static_cast<int64_t>(random_() % static_cast<uint64_t>(rows_)); }

  Figures totals(const std::string& source) {
    return database_.query("SELECT count(*), sum(id), sum(amount), sum(credit) FROM " + source);
  }

  int64_t rows_;
  int64_t next_key_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run makes the same changes
  Database database_;
  std::array<std::vector<double>, kJoinChanges.size()> seconds_;
};

}  // namespace

void bench_join(const Sizes& sizes) {
  JoinedTables small(sizes.preloaded / 10);
  JoinedTables large(sizes.preloaded * 10);
  for (size_t change = 0; change < kJoinChanges.size(); ++change) {
    if (!start_case(kJoinChanges[change].name)) continue;
    for (size_t turn = 0; turn < sizes.runs; ++turn) {
      for (JoinedTables* tables : {&small, &large}) tables->measure(change, 10 * sizes.late_rows);
    }
    for (const JoinedTables* tables : {&small, &large})
      print_figure(tables->size(), tables->latency(change).p50, "µs");
    const double growth = large.latency(change).p50 / small.latency(change).p50;
    print_target("Large / small", growth, at_most(2));
  }
  small.check();
  large.check();
}

}  // namespace bench
