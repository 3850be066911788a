// The Nexmark queries, each alone in a database. Every row of each result is checked against plain C++.
#include <algorithm>
#include <map>
#include <set>

#include "database.h"
#include "harness.h"
#include "nexmark.h"

namespace bench {
namespace {

using namespace nexmark;  // NOLINT(google-build-using-namespace): this file is about nothing else
using Rows = std::vector<std::vector<double>>;

constexpr int64_t kWindow = 10'000;
constexpr int64_t kHop = 2000;

template <class... Numbers>
void add(Rows& rows, Numbers... numbers) {
  rows.push_back({static_cast<double>(numbers)...});
}

Rows all_bids(const Events& events) {
  Rows rows;
  for (const Bid& bid : events.bids) add(rows, bid.auction, bid.bidder, bid.price, bid.time);
  return rows;
}

Rows bids_in_euros(const Events& events) {
  Rows rows;
  for (const Bid& bid : events.bids)
    add(rows, bid.auction, bid.bidder, 0.908 * static_cast<double>(bid.price));
  return rows;
}

Rows selected_bids(const Events& events) {
  Rows rows;
  for (const Bid& bid : events.bids) {
    if (bid.auction % 123 == 0) add(rows, bid.auction, bid.price);
  }
  return rows;
}

Rows local_items(const Events& events) {
  Rows rows;
  for (const Auction& auction : events.auctions) {
    const Person& seller = events.people[static_cast<size_t>(auction.seller)];
    if (auction.category == 10 && seller.state < 3) add(rows, auction.id, seller.id, seller.state);
  }
  return rows;
}

Rows category_averages(const Events& events) {
  std::map<int64_t, std::map<int64_t, int64_t>> winning;
  for (const Bid& bid : events.bids) {
    const Auction& auction = events.auctions[static_cast<size_t>(bid.auction)];
    if (bid.time > auction.expires) continue;
    int64_t& best = winning[auction.category][auction.id];
    best = std::max(best, bid.price);
  }
  Rows rows;
  for (const auto& [category, prices] : winning) {
    int64_t sum = 0;
    for (const auto& [auction, price] : prices) sum += price;
    add(rows, category, static_cast<double>(sum) / static_cast<double>(prices.size()));
  }
  return rows;
}

Rows hot_items(const Events& events) {
  std::map<int64_t, std::map<int64_t, int64_t>> counts;
  for (const Bid& bid : events.bids) {
    for (int64_t start = bid.time / kHop * kHop; start > bid.time - kWindow; start -= kHop)
      ++counts[start][bid.auction];
  }
  Rows rows;
  for (const auto& [start, auctions] : counts) {
    int64_t most = 0;
    for (const auto& [auction, count] : auctions) most = std::max(most, count);
    for (const auto& [auction, count] : auctions) {
      if (count == most) add(rows, start, auction, count);
    }
  }
  return rows;
}

Rows highest_bids(const Events& events) {
  std::map<int64_t, int64_t> highest;
  for (const Bid& bid : events.bids)
    highest[bid.time / kWindow] = std::max(highest[bid.time / kWindow], bid.price);
  Rows rows;
  for (const Bid& bid : events.bids) {
    if (bid.price == highest[bid.time / kWindow]) add(rows, bid.time, bid.auction, bid.price);
  }
  return rows;
}

Rows new_sellers(const Events& events) {
  std::set<int64_t> sellers;
  for (const Auction& auction : events.auctions) {
    if (events.people[static_cast<size_t>(auction.seller)].time / kWindow == auction.time / kWindow)
      sellers.insert(auction.seller);
  }
  Rows rows;
  for (const int64_t id : sellers)
    add(rows, id, events.people[static_cast<size_t>(id)].time / kWindow * kWindow);
  return rows;
}

Rows bidder_sessions(const Events& events) {
  std::map<int64_t, std::vector<int64_t>> times;
  for (const Bid& bid : events.bids) times[bid.bidder].push_back(bid.time);
  Rows rows;
  for (const auto& [bidder, list] : times) {
    for (size_t first = 0, end = 1; first < list.size(); ++end) {
      if (end < list.size() && list[end] - list[end - 1] <= kWindow) continue;
      add(rows, bidder, list[first], list[end - 1], end - first);
      first = end;
    }
  }
  return rows;
}

struct AuctionQuery {
  const char* name;
  // The source that is a table and not a stream, if any.
  std::string_view table;
  const char* sql;
  const char* columns;
  Rows (*expected)(const Events& events);
};

constexpr auto kAuctionQueries = std::to_array<AuctionQuery>({
    {"q0, pass through", "", "CREATE STREAM q AS SELECT * FROM bid", "auction, bidder, price, t", all_bids},
    {"q1, currency conversion", "",
     "CREATE STREAM q AS SELECT auction, bidder, 0.908e0 * price AS euros FROM bid", "auction, bidder, euros",
     bids_in_euros},
    {"q2, selection", "", "CREATE STREAM q AS SELECT auction, price FROM bid WHERE auction % 123 = 0",
     "auction, price", selected_bids},
    {"q3, local item suggestion", "person",
     "CREATE STREAM q AS SELECT a.id AS item, seller, state FROM auction a JOIN person p ON seller = p.id "
     "WHERE category = 10 AND state IN (0, 1, 2)",
     "item, seller, state", local_items},
    {"q4, average price for a category", "auction",
     "CREATE TABLE winning AS SELECT b.auction AS item, LATEST_BY_OFFSET(category) AS category, MAX(price) "
     "AS price "
     "FROM bid b JOIN auction a ON b.auction = a.id WHERE b.t BETWEEN a.t AND a.expires GROUP BY b.auction;"
     "CREATE TABLE q AS SELECT category, AVG(price) AS mean FROM winning GROUP BY category",
     "category, mean", category_averages},
    {"q5, hot items", "",
     "CREATE TABLE counts AS SELECT auction, COUNT(*) AS n FROM bid "
     "WINDOW HOPPING (SIZE 10 SECONDS, ADVANCE BY 2 SECONDS, GRACE PERIOD 2 SECONDS) GROUP BY auction;"
     "CREATE MATERIALIZED VIEW q AS SELECT windowstart, auction, n FROM counts "
     "QUALIFY rank() OVER (PARTITION BY windowstart ORDER BY n DESC) = 1",
     "windowstart, auction, n", hot_items},
    {"q7, highest bid", "",
     "CREATE MATERIALIZED VIEW q AS SELECT t, auction, price FROM bid "
     "QUALIFY rank() OVER (PARTITION BY t / 10000 ORDER BY price DESC) = 1",
     "t, auction, price", highest_bids},
    {"q8, new users", "",
     "CREATE TABLE q AS SELECT p.id AS id, COUNT(*) AS n FROM person p "
     "JOIN auction a WITHIN 10 SECONDS GRACE PERIOD 2 SECONDS ON p.id = a.seller "
     "WINDOW TUMBLING (SIZE 10 SECONDS, GRACE PERIOD 2 SECONDS) WHERE p.t / 10000 = a.t / 10000 GROUP BY "
     "p.id",
     "id, windowstart", new_sellers},
    {"q11, user sessions", "",
     "CREATE TABLE q AS SELECT bidder, COUNT(*) AS n FROM bid "
     "WINDOW SESSION (10 SECONDS, GRACE PERIOD 2 SECONDS) GROUP BY bidder",
     "bidder, windowstart, windowend, n", bidder_sessions},
});

// One source's events, as columns of BIGINT of which the first is the key.
class Source {
 public:
  template <class Event>
  Source(const char* name, const std::vector<Event>& events,
         std::initializer_list<std::pair<const char*, int64_t Event::*>> members)
      : name_(name) {
    for (const auto& [column, member] : members) {
      std::vector<int64_t>& values = columns_.emplace_back(column, 0).second;
      for (const Event& event : events) values.push_back(event.*member);
    }
  }

  Owned<freshet_appender> declare(Database& database, std::string_view table) const {
    std::string sql = std::string(table == name_ ? "CREATE TABLE " : "CREATE STREAM ") + name_ + " (" +
                      columns_[0].first + (table == name_ ? " BIGINT PRIMARY KEY" : " BIGINT KEY");
    for (const auto& column : std::span(columns_).subspan(1))
      sql.append(", ").append(column.first).append(" BIGINT");
    database.run_script(sql + ") WITH (KAFKA_TOPIC = '" + name_ +
                        "', VALUE_FORMAT = 'JSON', TIMESTAMP = 't')");
    return database.appender(name_);
  }

  void append(freshet_appender* appender, size_t part, size_t parts) const {
    const size_t rows = columns_[0].second.size() / parts;
    std::vector<std::unique_ptr<ArrowField>> owners;
    std::vector<ArrowField*> fields;
    fields.reserve(columns_.size());
    for (const auto& [column, values] : columns_)
      fields.push_back(
          owners.emplace_back(std::make_unique<ArrowField>(column, "l", rows, &values[part * rows])).get());
    append_fields(appender, fields);
  }

 private:
  const char* name_;
  std::vector<std::pair<const char*, std::vector<int64_t>>> columns_;
};

Figures in_order(Rows rows) {
  std::ranges::sort(rows);
  Figures figures;
  for (const std::vector<double>& row : rows) figures.insert(figures.end(), row.begin(), row.end());
  return figures;
}

}  // namespace

void bench_nexmark(const Sizes& sizes) {
  // A batch is a second of events.
  const size_t batches = sizes.tiny ? 30 : 2 * sizes.batches_per_run;
  const Events events = generate(batches * sizes.batch / kEventsPerEpoch, static_cast<int64_t>(sizes.batch));
  const std::array sources{
      Source("person", events.people, {{"id", &Person::id}, {"state", &Person::state}, {"t", &Person::time}}),
      Source("auction", events.auctions,
             {{"id", &Auction::id},
              {"seller", &Auction::seller},
              {"category", &Auction::category},
              {"expires", &Auction::expires},
              {"t", &Auction::time}}),
      Source(
          "bid", events.bids,
          {{"auction", &Bid::auction}, {"bidder", &Bid::bidder}, {"price", &Bid::price}, {"t", &Bid::time}})};
  for (const AuctionQuery& query : kAuctionQueries) {
    if (!start_case(query.name)) continue;
    Database database;
    std::vector<Owned<freshet_appender>> appenders;
    appenders.reserve(sources.size());
    for (const Source& source : sources) appenders.push_back(source.declare(database, query.table));
    database.run_script(query.sql);
    const double seconds = seconds_for([&] {
      for (size_t batch = 0; batch < batches; ++batch) {
        for (size_t i = 0; i < sources.size(); ++i) sources[i].append(appenders[i].get(), batch, batches);
      }
    });
    const Rows expected = query.expected(events);
    require_same(query.name, database.query(std::string("SELECT ") + query.columns + " FROM q ORDER BY ALL"),
                 in_order(expected));
    print_figure("Rate", static_cast<double>(batches * sizes.batch) / seconds / 1e6, "M events/s");
  }
}

}  // namespace bench
