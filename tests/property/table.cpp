#include "table.h"

#include <algorithm>
#include <list>

namespace property {
namespace {

// Sorts rows that are in order of arrival within each timestamp. An upsert takes the place of its match.
Table settle(const Schema& schema, Table rows) {
  // Stable. With libstdc++ 12, clang warns of std::stable_sort's own code.
  std::list<Row> sorted(std::move_iterator(rows.begin()), std::move_iterator(rows.end()));
  sorted.sort([](const Row& left, const Row& right) { return integer(left[kTs]) < integer(right[kTs]); });
  std::ranges::move(sorted, rows.begin());
  if (schema.upsert_keys.empty()) return rows;
  Table kept;
  for (Row& row : rows) {
    Row* match = nullptr;
    for (auto other = kept.rbegin(); other != kept.rend() && (*other)[kTs] == row[kTs]; ++other) {
      const auto same = [&](Column key) { return compare(row[key], (*other)[key]) == 0; };
      if (std::ranges::all_of(schema.upsert_keys, same)) match = &*other;
    }
    (match != nullptr ? *match : kept.emplace_back()) = std::move(row);
  }
  return kept;
}

}  // namespace

std::string Schema::create_sql() const {
  std::vector<std::string> columns;
  columns.reserve(layout.size());
  for (const Column which : layout) columns.push_back(kColumnNames[which] + (" " + type_names[which]));
  std::string sql =
      "CREATE TABLE t (" + join(columns) + ") TIMESTAMP(ts) PARTITION BY " + partitioning + " WAL";
  if (upsert_keys.empty()) return sql;
  columns.clear();
  for (const Column which : upsert_keys) columns.emplace_back(kColumnNames[which]);
  return sql + " DEDUP UPSERT KEYS(" + join(columns) + ")";
}

std::string Schema::insert_sql(const std::vector<Row>& rows) const {
  std::string sql = "INSERT INTO t VALUES";
  for (const Row& row : rows) {
    sql += &row == rows.data() ? "\n  (" : ",\n  (";
    for (const Column which : layout) {
      sql += literal(row[which], kColumnTypes[which]);
      sql += which == layout.back() ? ")" : ", ";
    }
  }
  return sql;
}

bool is_valid(const Row& row) { return !is_null(row[kId]) && !is_null(row[kTs]); }

std::optional<Table> after_insert(const Schema& schema, Table table, const std::vector<Row>& rows) {
  if (!std::ranges::all_of(rows, is_valid)) return std::nullopt;
  table.insert(table.end(), rows.begin(), rows.end());
  return settle(schema, std::move(table));
}

std::optional<Table> after_update(const Schema& schema, const Table& table,
                                  const std::vector<Assignment>& assignments, const Expression& condition) {
  Table stayed;
  Table moved;
  for (const Row& old : table) {
    Row row = old;
    if (condition.holds(old)) {
      for (const Assignment& assignment : assignments)
        row[assignment.target] = assignment.value.evaluate(old);
    }
    (row[kTs] == old[kTs] ? stayed : moved).push_back(std::move(row));
  }
  if (!std::ranges::all_of(stayed, is_valid)) return std::nullopt;
  std::optional<Table> updated = after_insert(schema, std::move(stayed), moved);
  // An update may not give two rows the same upsert keys.
  if (updated && updated->size() != table.size()) return std::nullopt;
  return updated;
}

Table after_delete(Table table, const Expression& condition) {
  std::erase_if(table, [&](const Row& row) { return condition.holds(row); });
  return table;
}

}  // namespace property
