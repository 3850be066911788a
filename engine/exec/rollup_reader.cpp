#include "exec/rollup_reader.h"

namespace freshet {

RollupReader::RollupReader(Memory& memory, std::shared_ptr<const RollupPlan> plan, Output output,
                           const InterruptFlag& interrupt)
    : plan_(std::move(plan)),
      runtime_(memory),
      grid_(runtime_, *plan_),
      pipeline_(runtime_, output == Output::kRows ? plan_->rows : plan_->states, interrupt) {
  runtime_.row_source = this;
}

void RollupReader::pin(const RowSource* source, RowSet history, const Environment& environment) {
  runtime_.environment = environment;
  pinned_[plan_->history.get()] = {std::move(history), nullptr};
  pin_sources(source, *plan_);
}

void RollupReader::pin_sources(const RowSource* source, const RollupPlan& plan) {
  for (const auto& relation : plan.sources) {
    const Pinned& pinned = pinned_[relation.get()] =
        source != nullptr ? Pinned{source->committed_rows_of(*relation), source->rollup_state_of(*relation)}
                          : Pinned{relation->rows, relation->rollup_state};
    if (pinned.state && pinned.state->is_completed_on_reading()) pin_sources(source, *relation->rollup);
  }
}

void RollupReader::unpin() {
  pipeline_.close();
  pinned_.clear();
}

std::vector<const RowSet*> RollupReader::timed_inputs() const {
  std::vector<const RowSet*> inputs{&rows_of(*plan_->history)};
  for (const auto& [relation, pinned] : pinned_) {
    if (relation->hypertable) inputs.push_back(&pinned.rows);
    if (pinned.state) inputs.push_back(&pinned.state->history);
  }
  return inputs;
}

TimeRange RollupReader::slice(TimeRange buckets, bool from_end, uint64_t& rows) {
  uint64_t most = 0;
  for (const RowSet* input : timed_inputs()) {
    const auto segments = input->segments_meeting(buckets);
    uint64_t taken = 0;
    for (size_t i = 0; i < segments.size(); ++i) {
      const Segment& segment = *segments[from_end ? segments.size() - 1 - i : i];
      taken += segment.rows();
      if (taken < rows) continue;
      const int64_t time = (from_end ? segment.first() : segment.last()).time;
      buckets = overlap(
          buckets, from_end ? TimeRange{.first = grid_.bucket_of(time)}
                            : TimeRange{.last = std::max(time, grid_.end_of_bucket(grid_.bucket_of(time)))});
      break;
    }
    most = std::max(most, taken);
  }
  rows -= std::min(rows, most);
  return buckets;
}

Result<std::optional<int64_t>> RollupReader::outermost_bucket(TimeRange buckets, bool last) {
  std::optional<int64_t> time;
  for (const RowSet* input : timed_inputs()) {
    TRY_ASSIGN(const auto times, input->times_within(buckets));
    if (times)
      time = last ? std::max(time.value_or(INT64_MIN), times->last)
                  : std::min(time.value_or(INT64_MAX), times->first);
  }
  return time ? std::optional(grid_.bucket_of(*time)) : std::nullopt;
}

void RollupReader::open(TimeRange buckets, TimeRange times) {
  pipeline_.close();
  times = overlap(times, grid_.times_within(buckets));
  runtime_.parameters.clear();
  for (const int64_t bound : {buckets.first, buckets.last, times.first, times.last})
    runtime_.parameters.push_back(Value::integer(bound, plan_->bucket.type));
  pipeline_.open();
}

}  // namespace freshet
