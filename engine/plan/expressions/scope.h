// The names that an expression can use.
#pragma once

#include <optional>

#include "catalog/catalog.h"
#include "sql/ast_query.h"

namespace freshet {

class Subqueries;

// The columns that a clause can name.
struct Scope {
  // Where a field of a join is from.
  struct Origin {
    std::string table;
    // Set if USING has made another field stand for it, so that only its table's name reaches it.
    bool merged = false;
  };

  std::string table;
  std::vector<Field> fields;
  // As Plan::time_column.
  std::optional<size_t> time_column;
  // For a join, in place of `table`: one for each field. And what `*` gives.
  std::vector<Origin> origins;
  std::vector<size_t> listed;
  // The fields that no `*` gives: MATERIALIZED columns.
  std::vector<size_t> hidden;
  // In a grouped query, the key that is the groups' time column.
  std::optional<Expression> time_key;
  // Null where subqueries are not allowed.
  Subqueries* subqueries = nullptr;
  // Only in ClickHouse's dialect: the select list, and whether each field is Nullable.
  std::span<const ast::SelectItem> items;
  std::vector<bool> nullable;

  Origin origin(size_t field) const { return origins.empty() ? Origin{table} : origins[field]; }
  bool has_table(std::string_view name) const;
  // Fails unless `qualifier` is null or names a table.
  Status check_table(const ast::QualifiedName* qualifier) const;
  // The field that has the name, if any. Fails if several do, unless the leftmost is to win.
  Result<std::optional<size_t>> find(const ast::QualifiedName* qualifier, std::string_view name, Span span,
                                     bool leftmost_wins = false) const;
  // The fields of `*`, or of `qualifier.*`.
  std::vector<size_t> star(const ast::QualifiedName* qualifier) const;
  // Whether the rows that windows see are in the order of this, as a designated timestamp.
  bool is_time(const Expression& key) const;

  // The fields of both, in turn. Fails if both have a table of the same name.
  static Result<Scope> joined(const Scope& left, const Scope& right, Span span);
};

}  // namespace freshet
