#include "plan/views/implication.h"

#include "column/compare.h"
#include "function/dynamic.h"
#include "plan/terms.h"

namespace freshet {
namespace {

using Kind = Expression::Kind;

// `subject symbol limit`.
struct Restriction {
  const Expression* subject;
  std::string symbol;
  const Value* limit;
  // The function that compares the two, if they are DYNAMIC.
  std::string_view order;
};

std::optional<Restriction> restriction_of(const Expression& term) {
  std::string symbol = term.name;
  if (term.kind != Kind::kCall || (symbol != "=" && !is_inequality(symbol))) return std::nullopt;
  const Expression& left = term.arguments[0];
  const bool is_dynamic = left.name.starts_with("dynamic_compare") && term.arguments[1].is_constant() &&
                          term.arguments[1].type.is_integer() && term.arguments[1].value.as_integer() == 0;
  const std::vector<Expression>& sides = is_dynamic ? left.arguments : term.arguments;
  const size_t constant = sides[0].is_constant() ? 0 : 1;
  if (!sides[constant].is_constant() || sides[constant].value.is_null()) return std::nullopt;
  if (constant == 0 && symbol != "=") symbol[0] = symbol[0] == '<' ? '>' : '<';
  return Restriction{&sides[1 - constant], symbol, &sides[constant].value,
                     is_dynamic ? std::string_view(left.name) : ""};
}

int sign_of(double difference) { return (difference > 0 ? 1 : 0) - (difference < 0 ? 1 : 0); }

// A field is compared with a DYNAMIC as a number or as text, so two limits have an order only if both ways
// agree.
std::optional<int> order_of_limits(const Restriction& a, const Restriction& b) {
  if (a.order.empty()) {
    const Type& type = a.limit->type();
    if (type != b.limit->type() && !(type.is_integer() && b.limit->type().is_integer())) return std::nullopt;
    return sign_of(compare(a.limit->vector(), 0, b.limit->vector(), 0));
  }
  const Dynamic left(a.limit->as_text());
  const Dynamic right(b.limit->as_text());
  std::string left_text;
  std::string right_text;
  const int as_text = sign_of(left.text(left_text).compare(right.text(right_text)));
  if (left.number().has_value() != right.number().has_value()) return std::nullopt;
  if (left.number() && sign_of(*left.number() - *right.number()) != as_text) return std::nullopt;
  return as_text;
}

bool is_tighter(const Expression& premise, const Expression& conclusion) {
  const std::optional<Restriction> given = restriction_of(premise);
  const std::optional<Restriction> wanted = restriction_of(conclusion);
  if (!given || !wanted || given->order != wanted->order || !(*given->subject == *wanted->subject))
    return false;
  const std::optional<int> order = order_of_limits(*given, *wanted);
  if (!order || (given->symbol != "=" && given->symbol[0] != wanted->symbol[0])) return false;
  if (*order == 0) return wanted->symbol.back() == '=' || given->symbol.back() != '=';
  return wanted->symbol[0] == (*order > 0 ? '>' : '<');
}

bool entails(const Expression& premise, const Expression& conclusion) {
  if (premise == conclusion) return true;
  const auto is_entailed = [&](const Expression& part) { return entails(premise, part); };
  const auto suffices = [&](const Expression& part) { return entails(part, conclusion); };
  if (premise.kind == Kind::kOr) return std::ranges::all_of(premise.arguments, suffices);
  if (conclusion.kind == Kind::kAnd) return std::ranges::all_of(conclusion.arguments, is_entailed);
  if (conclusion.kind == Kind::kOr) return std::ranges::any_of(conclusion.arguments, is_entailed);
  if (premise.kind == Kind::kAnd) return std::ranges::any_of(premise.arguments, suffices);
  return is_tighter(premise, conclusion);
}

}  // namespace

bool implies(std::span<const Expression> premises, const Expression& conclusion) {
  if (premises.empty()) return false;
  return entails(Expression::of(Kind::kAnd, TypeId::kBoolean, {premises.begin(), premises.end()}),
                 conclusion) ||
         std::ranges::any_of(premises,
                             [&](const Expression& premise) { return entails(premise, conclusion); });
}

}  // namespace freshet
