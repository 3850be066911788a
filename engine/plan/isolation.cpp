#include "plan/isolation.h"

namespace freshet {

bool is_isolated(Plan& plan) {
  const auto has_effect = [](const Expression& node) {
    return node.volatility == Volatility::kVolatile ||
           (node.kind == Expression::Kind::kCall && node.type.id() == TypeId::kSymbol);
  };
  bool isolated = plan.as<ExchangeStep>() == nullptr;
  plan.for_each_expression(
      [&](const Expression& expression) { isolated = isolated && expression.find(has_effect) == nullptr; });
  return isolated && std::ranges::all_of(plan.inputs, is_isolated);
}

}  // namespace freshet
