#include "plan/optimizer/key_lookup.h"

namespace freshet {
namespace {

// The column that an operand is, but for a cast that keeps all values apart; or null.
const Expression* compared_column(const Expression& operand) {
  if (operand.is_column()) return &operand;
  if (operand.name != "cast" || !operand.arguments[0].is_column()) return nullptr;
  const Type& from = operand.arguments[0].type;
  const bool widens =
      from.is_integer() && (operand.type.id() == TypeId::kInt64 || operand.type.id() == TypeId::kFloat64);
  return widens || (from.is_text() && operand.type.is_text()) ? operand.arguments.data() : nullptr;
}

// Whether a value of this type says which value of the column it equals.
bool can_look_up(const Type& column, const Type& value) {
  if (column.is_integer()) return value.is_integer() || value.id() == TypeId::kFloat64;
  return column.is_text() ? value.is_text() : column.unrestricted() == value.unrestricted();
}

// The one value that the condition lets a column of the relation have; or null.
const Expression* fixed_value(const Expression& condition, const ScanStep& scan, size_t column) {
  if (condition.kind == Expression::Kind::kAnd) {
    for (const Expression& term : condition.arguments) {
      if (const Expression* value = fixed_value(term, scan, column)) return value;
    }
  }
  for (size_t side = 0; condition.kind == Expression::Kind::kCall && condition.name == "=" && side < 2;
       ++side) {
    const Expression* compared = compared_column(condition.arguments[side]);
    const Expression& value = condition.arguments[1 - side];
    if (compared != nullptr && scan.columns[compared->index] == column && value.is_uniform() &&
        can_look_up(compared->type, value.type))
      return &value;
  }
  return nullptr;
}

std::optional<KeyLookup> lookup_for(const Expression& condition, const ScanStep& scan) {
  const std::vector<UniqueKey>& keys = scan.relation->keys;
  for (size_t key = 0; key < keys.size(); ++key) {
    KeyLookup lookup{key};
    for (const size_t column : keys[key].columns) {
      if (const Expression* value = fixed_value(condition, scan, column)) lookup.values.push_back(*value);
    }
    if (keys[key].index && lookup.values.size() == keys[key].columns.size()) return lookup;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::pair<std::shared_ptr<Relation>, size_t>> plan_key_lookups(Plan& plan) {
  std::vector<std::pair<std::shared_ptr<Relation>, size_t>> keys;
  for (Plan& input : plan.inputs) std::ranges::move(plan_key_lookups(input), std::back_inserter(keys));
  const auto* filter = plan.as<FilterStep>();
  auto* scan = filter == nullptr ? nullptr : plan.inputs[0].as<ScanStep>();
  if (scan == nullptr || !scan->bounds.empty()) return keys;
  scan->lookup = lookup_for(filter->condition, *scan);
  if (scan->lookup) keys.emplace_back(scan->relation, scan->lookup->key);
  return keys;
}

}  // namespace freshet
