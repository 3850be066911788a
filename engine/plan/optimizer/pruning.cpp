#include "plan/optimizer/pruning.h"

#include <numeric>

#include "plan/building.h"

namespace freshet {
namespace {

constexpr size_t kDropped = SIZE_MAX;

// Where each field has gone, or kDropped.
using Places = std::vector<size_t>;

template <class T>
Places keep_needed(std::vector<T>& items, const std::vector<bool>& needed) {
  Places places(items.size(), kDropped);
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!needed[i]) continue;
    places[i] = kept.size();
    kept.push_back(std::move(items[i]));
  }
  items = std::move(kept);
  return places;
}

Places unmoved(size_t width) {
  Places places(width);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Places prune_to(Plan& plan, const std::vector<bool>& needed);

Places prune_union(Plan& plan, const std::vector<bool>& needed) {
  for (Plan& input : plan.inputs) {
    const Places places = prune_to(input, needed);
    std::vector<Expression> columns;
    for (size_t i = 0; i < needed.size(); ++i) {
      if (needed[i]) columns.push_back(column_at(input, places[i]));
    }
    if (columns.size() != input.fields.size()) input = Plan::project(std::move(input), std::move(columns));
  }
  Places fields = unmoved(needed.size());
  return keep_needed(fields, needed);
}

Places prune_join(Plan& plan, const std::vector<bool>& needed) {
  JoinStep& join = *plan.as<JoinStep>();
  const auto for_each_key = [&](const auto& visit) {
    std::ranges::for_each(join.keys, visit);
    if (join.times) visit(*join.times);
  };
  const size_t width = plan.inputs[0].fields.size();
  std::vector<bool> left = needed;
  if (!join.gives_right()) left.resize(width);
  left.resize(width + plan.inputs[1].fields.size());
  if (join.residual) join.residual->mark_columns(left);
  std::vector<bool> right(left.begin() + static_cast<ptrdiff_t>(width), left.end());
  left.resize(width);
  for_each_key([&](const JoinStep::Key& key) {
    key.left.mark_columns(left);
    key.right.mark_columns(right);
  });
  Places places = prune_to(plan.inputs[0], left);
  const Places right_places = prune_to(plan.inputs[1], right);
  for_each_key([&](JoinStep::Key& key) {
    key.left.renumber_columns(places);
    key.right.renumber_columns(right_places);
  });
  const size_t new_width = plan.inputs[0].fields.size();
  for (const size_t place : right_places) places.push_back(place == kDropped ? kDropped : new_width + place);
  if (join.residual) join.residual->renumber_columns(places);
  if (!join.gives_right()) places.resize(width);
  if (join.kind == JoinStep::Kind::kMark) places.push_back(new_width);
  return places;
}

Places prune_step(Plan& plan, const std::vector<bool>& needed) {
  if (plan.as<UnionStep>() != nullptr) return prune_union(plan, needed);
  if (plan.as<JoinStep>() != nullptr) return prune_join(plan, needed);
  Places places = unmoved(plan.fields.size());
  if (auto* scan = plan.as<ScanStep>()) places = keep_needed(scan->columns, needed);
  if (auto* projection = plan.as<ProjectStep>()) places = keep_needed(projection->expressions, needed);
  if (plan.inputs.empty()) return places;

  Plan& input = plan.inputs[0];
  const size_t input_width = input.fields.size();
  const bool passes_input = !plan.is_one_of<ProjectStep, GroupStep>();
  std::vector<bool> used = passes_input ? needed : std::vector<bool>();
  if (plan.as<FillStep>() != nullptr) used.assign(input_width, true);
  used.resize(input_width);
  plan.for_each_expression([&](const Expression& expression) { expression.mark_columns(used); });
  const Places input_places = prune_to(input, used);
  plan.for_each_expression([&](Expression& expression) { expression.renumber_columns(input_places); });
  for (size_t i = 0; passes_input && i < places.size(); ++i) {
    places[i] = i < input_width ? input_places[i] : input.fields.size() + (i - input_width);
  }
  return places;
}

// Drops what it can of the fields that are not needed.
Places prune_to(Plan& plan, const std::vector<bool>& needed) {
  Places places = prune_step(plan, needed);
  std::vector<bool> stays(places.size());
  for (size_t i = 0; i < places.size(); ++i) stays[i] = places[i] != kDropped;
  keep_needed(plan.fields, stays);
  if (plan.time_column)
    plan.time_column = stays[*plan.time_column] ? std::optional(places[*plan.time_column]) : std::nullopt;
  return places;
}

}  // namespace

void prune(Plan& plan) { prune_to(plan, std::vector<bool>(plan.fields.size(), true)); }

}  // namespace freshet
