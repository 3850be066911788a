// The FROM of a persistent or a push query.
#pragma once

#include "plan/queries/join_binder.h"

namespace freshet {

// For each part of a key, the expressions that all give it.
using KeyParts = std::vector<std::vector<Expression>>;

// The rows end as those of a stream or a table do: see catalog/stream_info.h.
struct StreamSource {
  Source rows;
  bool is_stream = false;
  KeyParts key;
  // Null for a join, and for what is not one of ksqlDB's.
  std::shared_ptr<Relation> relation;
  int64_t idle_timeout = 0;

  size_t time_field() const { return rows.plan.fields.size() - (is_stream ? kRecordTail : 1); }
};

// Anything but a stream counts as a table. `started` is as in StreamInfo.
Result<StreamSource> bind_stream_source(BindContext& context, const ast::TableRef& table,
                                        Subqueries& subqueries, int64_t started);

// Adds a last field that `*` leaves out.
void add_hidden_field(Source& rows, std::string name, Expression value);

}  // namespace freshet
