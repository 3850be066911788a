#include "plan/expressions/named_expressions.h"

#include "plan/expressions/macros.h"
#include "plan/queries/query_binder.h"
#include "sql/parser.h"

namespace freshet {
namespace {

size_t depth_of(const ast::Expr& expr) {
  size_t deepest = 0;
  for (const ast::Expr& argument : expr.arguments) deepest = std::max(deepest, depth_of(argument));
  return deepest + 1;
}

// None that is being written out already.
const ast::Expr* find_named(const ExpressionBinder& binder, std::string_view name) {
  const auto is_free = [&](const ast::Expr& expr) {
    return std::ranges::count(binder.context().expanding, &expr) == 0;
  };
  const Scope& scope = binder.scope();
  for (const auto& [expr, alias] : scope.items) {
    if (alias && same_name(alias->text, name) && is_free(expr)) return &expr;
  }
  for (const CommonTables* level = scope.subqueries != nullptr ? scope.subqueries->surroundings().common
                                                               : nullptr;
       level != nullptr; level = level->outer) {
    for (const ast::CommonTable& common : level->tables) {
      if (!common.is_value || !same_name(common.name.text, name)) continue;
      const ast::Expr& expr = std::get<ast::Select>(common.query->body).items[0].expression;
      if (is_free(expr)) return &expr;
    }
  }
  return nullptr;
}

}  // namespace

Result<std::optional<Expression>> bind_named_expression(const ExpressionBinder& binder,
                                                        const ast::Expr& name) {
  BindContext& context = binder.context();
  const ast::Expr* named =
      is_clickhouse(context) && name.table() == nullptr ? find_named(binder, name.text) : nullptr;
  if (named == nullptr) return std::nullopt;
  size_t depth = depth_of(*named);
  for (const ast::Expr* outer : context.expanding) depth += depth_of(*outer);
  if (depth > kMaxNesting / 2)
    return fail(ErrorCode::kInvalid, "aliases are nested too deeply").at(name.span);
  context.expanding.push_back(named);
  Result<Expression> value = binder.bind(*named);
  context.expanding.pop_back();
  if (value) TRY(check_size(*value));
  return value;
}

}  // namespace freshet
