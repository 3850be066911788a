#include "plan/optimizer.h"

#include <numeric>

namespace freshet {
namespace {

constexpr size_t kDropped = SIZE_MAX;

// The step's input takes its place, under its names.
void remove_step(Plan& plan) {
  Plan input = std::move(plan.inputs[0]);
  input.fields = std::move(plan.fields);
  plan = std::move(input);
}

// Whether the condition compares the timestamp with one value, and is now among the bounds.
bool absorb(const Expression& condition, size_t time_column, std::vector<TimeBound>& bounds) {
  const std::string& op = condition.name;
  if (op != "=" && op != "<" && op != "<=" && op != ">" && op != ">=") return false;
  for (size_t side = 0; side < 2; ++side) {
    const Expression& column = condition.arguments[side];
    const Expression& value = condition.arguments[1 - side];
    if (!column.is_column() || column.index != time_column || value.type != column.type ||
        !value.is_uniform())
      continue;
    const bool upper = (op[0] == '<') == (side == 0);
    bounds.push_back({value, upper, op.back() == '='});
    if (op == "=") bounds.push_back({value, !upper, true});
    return true;
  }
  return false;
}

void push_time_bounds(Plan& plan) {
  Expression& condition = plan.as<FilterStep>()->condition;
  Plan& input = plan.inputs[0];
  auto* scan = input.as<ScanStep>();
  if (scan == nullptr || !input.time_column) return;
  const auto absorbed = [&](const Expression& term) {
    return absorb(term, *input.time_column, scan->bounds);
  };
  if (condition.kind != Expression::Kind::kAnd) {
    if (absorbed(condition)) remove_step(plan);
    return;
  }
  std::erase_if(condition.arguments, absorbed);
  if (condition.arguments.empty()) remove_step(plan);
}

// Whether the plan now gives its rows in reverse.
bool reverse_scan(Plan& plan) {
  if (auto* scan = plan.as<ScanStep>()) {
    scan->reverse = !scan->reverse;
  } else if ((plan.as<FilterStep>() == nullptr && plan.as<ProjectStep>() == nullptr) ||
             !reverse_scan(plan.inputs[0])) {
    return false;
  }
  plan.time_column.reset();
  return true;
}

void simplify(Plan& plan) {
  for (Plan& input : plan.inputs) simplify(input);
  if (plan.as<FilterStep>() != nullptr) {
    push_time_bounds(plan);
  } else if (const auto* sort = plan.as<SortStep>()) {
    if (sort->keys.empty() && reverse_scan(plan.inputs[0])) remove_step(plan);
  } else if (const auto* limit = plan.as<LimitStep>()) {
    auto* sorted = plan.inputs[0].as<SortStep>();
    if (sorted == nullptr || (limit->count.is_constant() && limit->count.value.is_null())) return;
    sorted->needed = {limit->count};
    if (!limit->offset.is_constant() || !limit->offset.value.is_null())
      sorted->needed.push_back(limit->offset);
  }
}

// Keeps the items that are needed, and returns where each went.
template <class T>
std::vector<size_t> keep_needed(std::vector<T>& items, const std::vector<bool>& needed) {
  std::vector<size_t> places(items.size(), kDropped);
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!needed[i]) continue;
    places[i] = kept.size();
    kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
  return places;
}

// Drops what it can of the fields that are not needed, and returns where each field went.
std::vector<size_t> prune(Plan& plan, const std::vector<bool>& needed) {
  std::vector<size_t> places(plan.fields.size());
  std::iota(places.begin(), places.end(), 0);
  if (auto* scan = plan.as<ScanStep>()) places = keep_needed(scan->columns, needed);
  if (auto* projection = plan.as<ProjectStep>()) places = keep_needed(projection->expressions, needed);

  if (!plan.inputs.empty()) {
    Plan& input = plan.inputs[0];
    const size_t input_width = input.fields.size();
    const bool passes_input = plan.as<ProjectStep>() == nullptr && plan.as<GroupStep>() == nullptr;
    std::vector<bool> used = passes_input ? needed : std::vector<bool>();
    used.resize(input_width);
    plan.for_each_expression([&](const Expression& expression) { expression.mark_columns(used); });
    const std::vector<size_t> input_places = prune(input, used);
    plan.for_each_expression([&](Expression& expression) { expression.renumber_columns(input_places); });
    for (size_t i = 0; passes_input && i < places.size(); ++i) {
      places[i] = i < input_width ? input_places[i] : input.fields.size() + (i - input_width);
    }
  }

  std::vector<bool> stays(places.size());
  for (size_t i = 0; i < places.size(); ++i) stays[i] = places[i] != kDropped;
  keep_needed(plan.fields, stays);
  if (plan.time_column)
    plan.time_column = stays[*plan.time_column] ? std::optional(places[*plan.time_column]) : std::nullopt;
  return places;
}

}  // namespace

void optimize(Plan& plan) {
  simplify(plan);
  prune(plan, std::vector<bool>(plan.fields.size(), true));
}

}  // namespace freshet
