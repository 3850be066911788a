// Making a table a hypertable.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

// Applies TimescaleDB's options to a table that is not listed. If that gives it a time column, its rows are
// put in order of it.
Status apply_table_options(BindContext& context, Relation& table, std::span<const ast::Option> options);

// A table's rows, sorted by the time column that it has been given.
Result<RowSet> in_time_order(const Relation& table, const RowSet& old);

// Fails for a hypertable with a key that lacks its time.
Status check_hypertable_keys(const Relation& table);

// The options that make such a hypertable, in parentheses.
std::string hypertable_options(const Relation& table);

}  // namespace freshet
