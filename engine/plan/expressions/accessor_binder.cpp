#include "plan/expressions/accessor_binder.h"

#include "function/state_types.h"
#include "plan/expressions/stateful_binder.h"

namespace freshet {
namespace {

bool names_accessor(const ast::Expr& expr) {
  return expr.kind == ast::ExprKind::kCall && expr.call() == nullptr && place_of_state(expr.text).has_value();
}

Result<Expression> bind_arrow(const ExpressionBinder& binder, const ast::Expr& arrow) {
  const ast::Expr& call = arrow.arguments[1];
  TRY_ASSIGN(Expression left, binder.bind(arrow.arguments[0]));
  if (!left.type.is_state()) {
    TRY_ASSIGN(std::vector<Expression> sides, bind_others(binder, arrow, {0, &left}));
    return call_scalar(binder.context(), arrow.text, std::move(sides), arrow.span);
  }
  TRY_ASSIGN(std::vector<Expression> arguments, binder.bind_all(call.arguments));
  arguments.insert(*place_of_state(call.text) == 0 ? arguments.begin() : arguments.end(), std::move(left));
  return call_scalar(binder.context(), call.text, std::move(arguments), arrow.span);
}

// An aggregate sees no aliases, but an accessor does. So a column of numbers wins over an alias of a state.
Result<Expression> bind_deciding_argument(const ExpressionBinder& binder, const ast::Expr& argument) {
  Clause clause = binder.clause();
  clause.aliases = AliasUse::kNever;
  Result<Expression> plain = ExpressionBinder(binder.context(), binder.scope(), clause).bind(argument);
  if (argument.kind != ast::ExprKind::kColumn || (plain && !plain->type.is_state())) return plain;
  Result<Expression> aliased = binder.bind(argument);
  return aliased && aliased->type.is_state() ? std::move(aliased) : std::move(plain);
}

}  // namespace

bool may_be_accessor(const ast::Expr& call) {
  if (call.kind == ast::ExprKind::kCall && call.text == "->")
    return call.arguments.size() == 2 && names_accessor(call.arguments[1]);
  return names_accessor(call) && is_aggregate(call.text) &&
         *place_of_state(call.text) < call.arguments.size();
}

Result<Expression> bind_possible_accessor(const ExpressionBinder& binder, const ast::Expr& call) {
  if (call.text == "->") return bind_arrow(binder, call);
  const size_t place = *place_of_state(call.text);
  TRY_ASSIGN(Expression deciding, bind_deciding_argument(binder, call.arguments[place]));
  if (deciding.type.is_state()) {
    TRY_ASSIGN(std::vector<Expression> arguments, bind_others(binder, call, {place, &deciding}));
    return call_scalar(binder.context(), call.text, std::move(arguments), call.span);
  }
  for (const auto& [kind, name] : {std::pair(Expression::Kind::kAggregate, "aggregate"),
                                   std::pair(Expression::Kind::kWindow, "window")}) {
    if (const Expression* nested = deciding.find(kind))
      return fail(ErrorCode::kInvalid, name, " functions are not allowed in ", kInAggregate).at(nested->span);
  }
  return bind_stateful(binder, call, {place, &deciding});
}

}  // namespace freshet
