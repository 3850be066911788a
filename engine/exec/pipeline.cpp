#include "exec/pipeline.h"

#include "exec/rollup_reader.h"
#include "exec/scan_lanes.h"
#include "exec/unnest.h"

namespace freshet {
namespace {

struct OperatorMaker {
  Runtime& runtime;
  const Plan& plan;
  std::vector<Pipeline*> others;

  OperatorPtr operator()(const ScanStep& step) const {
    return step.lookup ? make_key_scan(runtime, plan) : make_scan(runtime, plan);
  }
  OperatorPtr operator()(const ValuesStep& /*step*/) const { return make_values(runtime, plan); }
  OperatorPtr operator()(const SeriesStep& /*step*/) const { return make_series(runtime, plan); }
  OperatorPtr operator()(const SystemStep& /*step*/) const { return make_system_scan(runtime, plan); }
  OperatorPtr operator()(const FilterStep& /*step*/) const { return make_filter(runtime, plan); }
  OperatorPtr operator()(const ProjectStep& /*step*/) const { return make_projection(runtime, plan); }
  OperatorPtr operator()(const GroupStep& /*step*/) const {
    return make_group(runtime, plan, others.empty() ? nullptr : others[0]);
  }
  OperatorPtr operator()(const SortStep& /*step*/) const { return make_sort(runtime, plan); }
  OperatorPtr operator()(const LimitStep& /*step*/) const { return make_limit(runtime, plan); }
  OperatorPtr operator()(const TopStep& /*step*/) const { return make_top(runtime, plan); }
  OperatorPtr operator()(const FillStep& /*step*/) const { return make_fill(runtime, plan); }
  // The steps of streams, which no query has.
  OperatorPtr operator()(const auto& /*step*/) const { return nullptr; }
  OperatorPtr operator()(const UnionStep& /*step*/) const { return make_concatenation(others); }
  OperatorPtr operator()(const UnnestStep& step) const {
    return std::make_unique<Unnest>(runtime, step.array, types_of(plan.inputs[0].fields));
  }
  OperatorPtr operator()(const JoinStep& step) const {
    return step.times ? make_asof_join(runtime, plan, *others[0]) : make_hash_join(runtime, plan, *others[0]);
  }
  OperatorPtr operator()(const WindowStep& step) const {
    return step.windows[0].streams ? make_streaming_windows(runtime, plan)
                                   : make_sorted_window(runtime, plan);
  }
};

class RowCounter final : public Operator {
 public:
  explicit RowCounter(uint64_t& count) : count_(count) {}

  Result<Batch> push(const Batch& input) override {
    count_ += input.rows;
    return input;
  }

 private:
  uint64_t& count_;
};

}  // namespace

OperatorPtr make_operator(Runtime& runtime, const Plan& plan) {
  return std::visit(OperatorMaker{runtime, plan}, plan.step);
}

Status check_interrupt(const InterruptFlag& flag) {
  if (flag.load(std::memory_order_relaxed))
    return fail(ErrorCode::kInterrupted, "the statement was interrupted");
  return {};
}

Pipeline::Pipeline(Runtime& runtime, const Plan& plan, const InterruptFlag& interrupt, RowCounts* counts)
    : meter_(runtime.meter), interrupt_(interrupt) {
  add(runtime, plan, counts);
  // Rows are counted between the operators, which lanes would pass by.
  if (kHasThreads && counts == nullptr) lanes_ = make_scan_lanes(runtime, plan, operators_, interrupt);
}

Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

void Pipeline::note(const std::shared_ptr<Relation>& relation) {
  if (std::ranges::find(relations_, relation) != relations_.end()) return;
  relations_.push_back(relation);
  if (!relation->rollup_state || relation->rollup_state->materialized_only) return;
  for (const auto& source : relation->rollup->sources) note(source);
}

void Pipeline::add(Runtime& runtime, const Plan& plan, RowCounts* counts) {
  const auto* scan = plan.as<ScanStep>();
  if (scan != nullptr) note(scan->relation);
  if (!plan.inputs.empty()) add(runtime, plan.inputs[0], counts);
  OperatorMaker maker{runtime, plan};
  for (size_t i = 1; i < plan.inputs.size(); ++i) {
    branches_.push_back(std::make_unique<Pipeline>(runtime, plan.inputs[i], interrupt_, counts));
    for (const auto& relation : branches_.back()->relations()) note(relation);
    maker.others.push_back(branches_.back().get());
    const auto* join = plan.as<JoinStep>();
    if (join != nullptr ? !join->times : plan.as<UnionStep>() != nullptr)
      pausable_branches_.push_back(maker.others.back());
  }
  operators_.push_back(scan != nullptr && scan->relation->rollup
                           ? make_rollup_scan(runtime, *scan, interrupt_)
                           : std::visit(maker, plan.step));
  if (counts != nullptr) operators_.push_back(std::make_unique<RowCounter>((*counts)[&plan]));
}

void Pipeline::allow_pauses(bool allows) {
  can_pause_ = allows;
  for (Pipeline* branch : pausable_branches_) branch->allow_pauses(allows);
}

void Pipeline::open() {
  is_closed_ = false;
  draining_ = 0;
  unfinished_.clear();
  for (const auto& branch : branches_) branch->open();
  for (const OperatorPtr& op : operators_) op->open();
}

// The next batch to push, and the operator that it has left.
Result<Batch> Pipeline::take(size_t& source) {
  const bool resumes = !unfinished_.empty();
  source = resumes ? unfinished_.back() : draining_;
  if (lanes_ && source == 0) {
    TRY_ASSIGN(const Batch* ahead, lanes_->next(can_pause_));
    if (ahead != nullptr) {
      source = lanes_->steps();
      return *ahead;
    }
  }
  Result<Batch> batch = resumes ? operators_[source]->resume() : operators_[source]->drain();
  if (batch && resumes && !operators_[source]->has_more()) unfinished_.pop_back();
  if (batch && !resumes && batch->rows == 0 && !is_paused()) ++draining_;
  return batch;
}

Result<Batch> Pipeline::next() {
  for (size_t i = draining_; can_pause_ && i < operators_.size() && !meter_.paused; ++i)
    TRY(operators_[i]->read_ahead());
  while (draining_ < operators_.size()) {
    TRY(check_interrupt(interrupt_));
    if (can_pause_) {
      meter_.paused = meter_.paused || meter_.batches_left == 0;
      if (meter_.paused) return Batch{};
    }
    size_t source = 0;
    TRY_ASSIGN(Batch batch, take(source));
    // Only afterwards, so that the last batch of a slice is left for any pipeline that this one pulls from.
    if (can_pause_ && meter_.batches_left != 0) --meter_.batches_left;
    for (size_t i = source + 1; i < operators_.size() && batch.rows != 0; ++i) {
      TRY_ASSIGN(batch, operators_[i]->push(batch));
      if (operators_[i]->satisfied()) {
        draining_ = i;
        unfinished_.clear();
      } else if (operators_[i]->has_more()) {
        unfinished_.push_back(i);
      }
    }
    if (batch.rows != 0) return batch;
  }
  return Batch{};
}

void Pipeline::close() {
  if (std::exchange(is_closed_, true)) return;
  draining_ = operators_.size();
  for (const OperatorPtr& op : operators_) op->close();
  if (lanes_) lanes_->close();
  for (const auto& branch : branches_) branch->close();
}

}  // namespace freshet
