// From the query of a persistent or a push query to its plan.
#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// Its plan has the columns that `*` gives, any keys that those lack, and the tail of a stream or a table.
struct StreamQuery {
  Plan plan;
  bool is_stream = false;
  size_t visible = 0;
  std::vector<size_t> key;
  ast::StreamWindow::Kind window = ast::StreamWindow::Kind::kNone;
  int64_t idle_timeout = 0;
};

// Both bind in ksqlDB's dialect.
Result<StreamQuery> bind_persistent_query(BindContext& context, const ast::Query& query, int64_t started);
// Gives just the select list.
Result<Plan> bind_push_query(BindContext& context, const ast::Query& query, int64_t started);

// The streams and ksqlDB's tables that the query's FROM names, from the left.
std::vector<std::shared_ptr<Relation>> stream_relations_of(const Catalog& catalog, const ast::Query& query);
// Whether bind_push_query() is for it. A subscription to any other query follows its result.
bool is_push_query(const Catalog& catalog, const ast::Query& query);
// The last arrival among all that the query reads, or any other does.
int64_t latest_arrival(const Catalog& catalog);

// The ROWTIME that the TIMESTAMP property gives to rows with these fields; NULL where it cannot be read.
Result<Expression> bind_row_time(BindContext& context, std::span<const Field> fields, const StreamInfo& info);

// Makes it a plan that a query can run, with any arrivals. False if its rows depend on when records came.
bool make_plain(Plan& plan);

}  // namespace freshet
