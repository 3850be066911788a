#include "plan/queries/star_binder.h"

#include "plan/expressions/pipe_fields.h"

namespace freshet {
namespace {

using StarItems = std::vector<SelectState::Output>;

// None if the name before the star is not that of a struct.
Result<StarItems> struct_items(const ExpressionBinder& binder, const ast::Expr& star) {
  const Result<Expression> value = binder.bind_path(*star.table());
  StarItems items;
  if (!value || value->type.id() != TypeId::kStruct) return items;
  for (const Field& field : value->type.fields()) {
    TRY_ASSIGN(Expression member, struct_field(binder.context(), *value, field.name, star.span));
    items.push_back({field.name, std::move(member)});
  }
  return items;
}

Result<StarItems> all_items(const ExpressionBinder& binder, const ast::Expr& star) {
  const Scope& scope = binder.scope();
  StarItems items;
  if (Status known = scope.check_table(star.table()); !known) {
    TRY_ASSIGN(items, struct_items(binder, star));
    if (items.empty()) return std::move(known.error());
    return items;
  }
  if (scope.fields.empty()) return fail(ErrorCode::kInvalid, "SELECT * needs a FROM clause").at(star.span);
  for (const size_t i : scope.star(star.table()))
    items.push_back({scope.fields[i].name, Expression::column(i, scope.fields[i].type, star.span)});
  return items;
}

}  // namespace

Result<std::vector<SelectState::Output>> bind_star(const ExpressionBinder& binder, const ast::Expr& star) {
  if (is_pipe(binder.context())) return bind_pipe_star(binder, star);
  TRY_ASSIGN(StarItems items, all_items(binder, star));
  for (const ast::Expr& option : star.arguments) {
    const auto is_named_item = [&](const SelectState::Output& item) {
      if (!same_name(item.name, option.text)) return false;
      return option.table() == nullptr ||
             (item.expression.is_column() &&
              same_name(binder.scope().origin(item.expression.index).table, option.table()->name.text));
    };
    const auto item = std::ranges::find_if(items, is_named_item);
    if (item == items.end())
      return fail(ErrorCode::kNotFound, "column ", excerpt(option.text), " is not among those of *")
          .at(option.span);
    if (option.kind == ast::ExprKind::kColumn) {
      std::erase_if(items, is_named_item);
    } else {
      TRY_ASSIGN(item->expression, binder.bind(option.arguments[0]));
    }
  }
  if (items.empty()) return fail(ErrorCode::kInvalid, "EXCLUDE leaves no column").at(star.span);
  return items;
}

}  // namespace freshet
