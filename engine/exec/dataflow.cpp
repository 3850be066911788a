#include "exec/dataflow.h"

#include "exec/flow_planner.h"
#include "plan/isolation.h"

namespace freshet {

Result<std::unique_ptr<Dataflow>> Dataflow::plan(Memory& memory, ColumnStore& store, const Plan& plan,
                                                 std::span<const std::shared_ptr<Relation>> sources,
                                                 FlowForm form) {
  auto dataflow = std::make_unique<Dataflow>(memory, store);
  TRY(FlowPlanner(*dataflow, sources).plan(plan, form));
  if (store.executor() != nullptr) {
    Plan copy = plan;
    dataflow->facts_.is_isolated = is_isolated(copy);
  }
  return dataflow;
}

Result<std::optional<Delta>> Dataflow::update(const Round& round, RowSet& output) {
  Result<std::optional<Delta>> delta = root_->update(round, output, round.has_followers);
  for (Stored* holder : holders_) holder->end_round();
  return delta;
}

Result<int64_t> Dataflow::next_change(const Round& round, std::optional<int64_t> until) {
  int64_t first = INT64_MAX;
  for (const auto& node : nodes_) {
    TRY_ASSIGN(const int64_t time, node->next_change(round, until));
    first = std::min(first, time);
  }
  return first;
}

std::vector<StatePart> Dataflow::state_parts() {
  std::vector<StatePart> parts;
  for (const auto& node : nodes_) node->list_state(parts);
  return parts;
}

Status Dataflow::save(DataFiles& files) {
  for (const StatePart& part : state_parts()) {
    if (part.save) TRY(part.save(files));
  }
  return {};
}

void Dataflow::move_columns(size_t source, std::span<const size_t> places, const RowShape& shape) {
  for (const auto& node : nodes_) node->move_columns(source, places, shape);
}

}  // namespace freshet
