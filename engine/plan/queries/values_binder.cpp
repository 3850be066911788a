#include "plan/queries/values_binder.h"

#include "plan/queries/subqueries.h"

namespace freshet {

Result<Plan> bind_values(const ExpressionBinder& binder, const ast::Values& values, Span span) {
  BindContext& context = binder.context();
  const size_t width = values.rows[0].values.size();
  std::vector<std::vector<Expression>> columns(width);
  std::vector<Field> fields;
  for (size_t i = 0; i < width; ++i) {
    for (const ast::ValuesRow& row : values.rows) {
      TRY_ASSIGN(columns[i].emplace_back(), binder.bind(row.values[i]));
    }
    TRY_ASSIGN(const Type type, unify(context, columns[i], "a column of VALUES", span));
    fields.push_back({concat("column", i + 1), type});
  }
  ValuesBuilder builder;
  for (size_t row = 0; row < values.rows.size(); ++row) {
    for (auto& column : columns) builder.add(std::move(column[row]));
  }
  Plan plan = std::move(builder).finish(std::move(fields), values.rows.size());
  TRY(binder.scope().subqueries->lower_values(plan));
  return plan;
}

void ValuesBuilder::add(Expression cell) {
  values_.cells.push_back(cell.is_constant() ? cell.value : Value(cell.type));
  if (!cell.is_constant()) values_.computed.emplace_back(values_.cells.size() - 1, std::move(cell));
}

Plan ValuesBuilder::finish(std::vector<Field> fields, size_t rows) && {
  values_.rows = rows;
  return {std::move(values_), {}, std::move(fields), {}};
}

}  // namespace freshet
