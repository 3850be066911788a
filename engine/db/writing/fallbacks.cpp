#include "db/writing/fallbacks.h"

#include "exec/row_filter.h"
#include "plan/terms.h"

namespace freshet {

Fallbacks::Fallbacks(Runtime& runtime, const Relation& table)
    : missing_(runtime.memory), picked_(runtime.memory, types_of(table.fields)) {
  for (const bool reads_columns : {false, true}) {
    for (size_t i = 0; i < table.fields.size(); ++i) {
      const ColumnRules& rules = table.rules[i];
      if (!rules.fallback || rules.reads_columns() != reads_columns) continue;
      const Type& type = table.fields[i].type;
      rules_.push_back(
          {i, rules.materialized, {runtime, cast_to(*rules.fallback, type)}, {runtime.memory, type}});
    }
  }
}

Result<Batch> Fallbacks::fill(const Batch& values) {
  if (rules_.empty()) return values;
  vectors_.assign(values.columns.begin(), values.columns.end());
  for (Rule& rule : rules_) {
    if (!rule.always && !has_null(vectors_[rule.column], values.rows)) continue;
    TRY_ASSIGN(vectors_[rule.column], fill(rule, {vectors_, values.rows}));
  }
  return Batch{vectors_, values.rows};
}

// Only the rows that need it are evaluated, as others might fail.
Result<Vector> Fallbacks::fill(Rule& rule, const Batch& values) {
  const Vector& given = values.columns[rule.column];
  TRY_ALLOC(
      select_where(values.rows, missing_, [&](size_t row) { return rule.always || given.is_null(row); }));
  const bool is_whole = missing_.size() == values.rows;
  TRY_ASSIGN(const Batch lacking, is_whole ? values : pick_rows(values, missing_, picked_));
  TRY_ASSIGN(const Batch computed, rule.values.evaluate(lacking));
  if (is_whole) return computed.columns[0];
  rule.filled.clear();
  TRY_ALLOC(rule.filled.append(given, values.rows) && rule.filled.scatter(computed.columns[0], missing_));
  return rule.filled.vector();
}

}  // namespace freshet
