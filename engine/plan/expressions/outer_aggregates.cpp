#include "plan/expressions/outer_aggregates.h"

#include "plan/expressions/stateful_binder.h"
#include "plan/queries/subqueries.h"

namespace freshet {
namespace {

// Whether the name is that of a column, a table or an alias of the binder's own query.
bool is_own_name(const ExpressionBinder& binder, const ast::Expr& column) {
  const Scope& scope = binder.scope();
  const std::string& name = column.table() != nullptr ? column.table()->name.text : column.text;
  if (scope.has_table(name) || scope.find(nullptr, name, {}).value_or(0)) return true;
  const SelectState* select = binder.clause().select;
  return select != nullptr && std::ranges::any_of(select->outputs, [&](const auto& output) {
           return same_name(output.name, name);
         });
}

bool is_known_around(const ExpressionBinder& binder, const ast::Expr& column) {
  for (const Correlation* level = binder.scope().subqueries->correlation(); level != nullptr;
       level = level->parent()) {
    if (level->outer.scope().find(column.table(), column.text, {}).value_or(0)) return true;
  }
  return false;
}

// Whether the expression names a column of an outer query, or with `own` whether it may name anything else.
bool names_column(const ast::Expr& expr, const ExpressionBinder& binder, bool own) {
  if (expr.kind == ast::ExprKind::kColumn)
    return own == (is_own_name(binder, expr) || !is_known_around(binder, expr));
  if (expr.query() != nullptr) return own;
  const auto names = [&](const ast::Expr& part) { return names_column(part, binder, own); };
  const ast::CallClauses* clauses = expr.call();
  return std::ranges::any_of(expr.arguments, names) ||
         (clauses != nullptr && ((clauses->filter && names(*clauses->filter)) ||
                                 std::ranges::any_of(clauses->order_by, names, &ast::OrderItem::expression)));
}

}  // namespace

bool is_outer_aggregate(const ExpressionBinder& binder, const ast::Expr& expr) {
  const Subqueries* subqueries = binder.scope().subqueries;
  return expr.kind == ast::ExprKind::kCall && subqueries != nullptr && subqueries->correlation() != nullptr &&
         summarises_group(expr.text) && (expr.call() == nullptr || !expr.call()->over) &&
         !names_column(expr, binder, true) && names_column(expr, binder, false);
}

Result<Expression> bind_outer_aggregate(const ExpressionBinder& binder, const ast::Expr& call) {
  Correlation& correlation = *binder.scope().subqueries->correlation();
  TRY_ASSIGN(Expression value, correlation.outer.bind(call));
  return correlation.capture(std::move(value));
}

}  // namespace freshet
