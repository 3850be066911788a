// The model of the table t: a list of rows, sorted again after every change.
#pragma once

#include <optional>

#include "expression.h"

namespace property {

struct Schema {
  // The columns in the engine's order, and how each type is spelled, by Column.
  std::vector<Column> layout;
  std::array<std::string, kColumnCount> type_names;
  std::string partitioning;
  // Empty unless the table is deduplicated.
  std::vector<Column> upsert_keys;

  std::string create_sql() const;
  std::string insert_sql(const std::vector<Row>& rows) const;
};

struct Assignment {
  Column target;
  Expression value;
};

// In order of timestamp, then of arrival.
using Table = std::vector<Row>;

// Whether id and ts are not NULL.
bool is_valid(const Row& row);

// Each gives nothing if the statement has to fail.
std::optional<Table> after_insert(const Schema& schema, Table table, const std::vector<Row>& rows);
std::optional<Table> after_update(const Schema& schema, const Table& table,
                                  const std::vector<Assignment>& assignments, const Expression& condition);
Table after_delete(Table table, const Expression& condition);

}  // namespace property
