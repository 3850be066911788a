#include "plan/uniqueness.h"

namespace freshet {
namespace {

using ColumnFlags = std::vector<bool>;

ColumnFlags plain_columns(std::span<const Expression> expressions, size_t width) {
  ColumnFlags flags(width);
  for (const Expression& expression : expressions) {
    // Text and its symbol stand for each other.
    const bool is_text =
        expression.name == "cast" && expression.type.is_text() && expression.arguments[0].type.is_text();
    const Expression& inner = is_text ? expression.arguments[0] : expression;
    if (inner.is_column()) flags[inner.index] = true;
  }
  return flags;
}

bool holds_stored_key(const ScanStep& scan, const ColumnFlags& flags, bool nulls_equal) {
  const auto has = [&](size_t column) {
    const auto place = static_cast<size_t>(std::ranges::find(scan.columns, column) - scan.columns.begin());
    return place < flags.size() && flags[place];
  };
  return has(scan.relation->fields.size()) ||
         std::ranges::any_of(scan.relation->keys, [&](const UniqueKey& key) {
           return (key.primary || !nulls_equal) && std::ranges::all_of(key.columns, has);
         });
}

bool holds_key(const Plan& plan, ColumnFlags flags, bool nulls_equal) {
  if (const auto* scan = plan.as<ScanStep>()) return holds_stored_key(*scan, flags, nulls_equal);
  if (const auto* group = plan.as<GroupStep>()) {
    flags.resize(group->keys.size());
    return std::ranges::count(flags, false) == 0;
  }
  if (const auto* projection = plan.as<ProjectStep>()) {
    std::vector<Expression> chosen;
    for (size_t i = 0; i < flags.size(); ++i) {
      if (flags[i]) chosen.push_back(projection->expressions[i]);
    }
    return is_unique_on(plan.inputs[0], chosen, nulls_equal);
  }
  if (const auto* top = plan.as<TopStep>(); top != nullptr && top->count == 1) {
    const auto is_held = [&](const Expression& key) { return key.is_column() && flags[key.index]; };
    if (std::ranges::all_of(top->partition, is_held)) return true;
  }
  const bool passes_rows = plan.as<JoinStep>() != nullptr
                               ? keeps_left_rows_apart(plan)
                               : plan.is_one_of<FilterStep, WindowStep, SortStep, LimitStep, TopStep>();
  if (!passes_rows) return false;
  flags.resize(plan.inputs[0].fields.size());
  return holds_key(plan.inputs[0], std::move(flags), nulls_equal);
}

// The scan that a field comes from unchanged, and its place there; or no scan.
std::pair<const Plan*, size_t> stored_origin(const Plan& plan, size_t column) {
  if (plan.as<ScanStep>() != nullptr) return {&plan, column};
  if (const auto* projection = plan.as<ProjectStep>()) {
    const Expression& value = projection->expressions[column];
    if (value.is_column()) return stored_origin(plan.inputs[0], value.index);
    return {};
  }
  if (plan.inputs.empty() || plan.is_one_of<GroupStep, UnionStep, FillStep>()) return {};
  const size_t width = plan.inputs[0].fields.size();
  if (column < width) return stored_origin(plan.inputs[0], column);
  const auto* join = plan.as<JoinStep>();
  if (join != nullptr && join->gives_right()) return stored_origin(plan.inputs[1], column - width);
  return {};
}

}  // namespace

bool follows_from_key(const Plan& plan, std::span<const Expression> expressions, size_t column) {
  const Plan* scan = stored_origin(plan, column).first;
  if (scan == nullptr) return false;
  ColumnFlags flags(scan->fields.size());
  for (const Expression& expression : expressions) {
    if (!expression.is_column()) continue;
    if (const auto [source, place] = stored_origin(plan, expression.index); source == scan)
      flags[place] = true;
  }
  return holds_stored_key(*scan->as<ScanStep>(), flags, true);
}

bool is_unique_on(const Plan& plan, std::span<const Expression> expressions, bool nulls_equal) {
  return holds_key(plan, plain_columns(expressions, plan.fields.size()), nulls_equal);
}

bool keeps_left_rows_apart(const Plan& join) {
  const JoinStep& step = *join.as<JoinStep>();
  if (step.kind >= JoinStep::Kind::kAsof) return true;
  if (step.kind == JoinStep::Kind::kFull) return false;
  return is_unique_on(join.inputs[1], step.right_keys(),
                      std::ranges::any_of(step.keys, &JoinStep::Key::nulls_match));
}

}  // namespace freshet
