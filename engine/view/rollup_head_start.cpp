#include "view/rollup_head_start.h"

#include "view/rollup_writer.h"

namespace freshet {
namespace {

// Each step loads and saves the states so far, so it must take enough rows to be worth that.
constexpr uint64_t kStateBytesPerStepRow = 4;

}  // namespace

HeadStart::HeadStart(std::shared_ptr<const RollupPlan> plan, const RollupState& state, TimeRange buckets,
                     RollupGrid& grid)
    : plan_(std::move(plan)),
      history_(state.history),
      buckets_(buckets),
      times_(grid.times_within(buckets)),
      next_time_(times_.first),
      folded_(history_.memory()),
      states_(history_),
      next_id_(state.next_row_id) {
  for (const auto& source : std::span(plan_->sources).subspan(1)) joined_.push_back(source->rows);
  // Another aggregate may compute its rows as they are read. A table's last segment is still growing.
  const bool can_fold =
      raw_rows().rows() != 0 && grid.is_orderly() &&
      std::ranges::none_of(plan_->sources, [](const auto& source) { return source->rollup != nullptr; });
  times_.last = can_fold ? std::min(times_.last, raw_rows().segments().back()->first().time - 1) : INT64_MIN;
}

std::span<const Ref<Segment>> HeadStart::folded_segments() const {
  if (next_time_ == times_.first) return {};
  return raw_rows().segments_meeting({times_.first, next_time_ - 1});
}

bool HeadStart::holds_for(const std::shared_ptr<const RollupPlan>& plan, const RowSet& history) const {
  return plan == plan_ && history.is_same_version(history_) &&
         std::ranges::equal(folded_, folded_segments()) &&
         std::ranges::equal(
             joined_, std::span(plan_->sources).subspan(1),
             [](const RowSet& rows, const auto& source) { return rows.is_same_version(source->rows); });
}

Result<bool> HeadStart::advance(const Environment& environment, const InterruptFlag& interrupt) {
  if (next_time_ > times_.last) return false;
  const uint64_t step_rows = std::max(kStepRows, state_bytes_ / kStateBytesPerStepRow);
  const auto segments = raw_rows().segments_meeting({next_time_, times_.last});
  size_t taken = 0;
  uint64_t rows = 0;
  for (size_t i = 0; i < segments.size() && rows < 2 * step_rows; rows += segments[i++]->rows())
    taken += rows < step_rows ? 1 : 0;
  if (rows < 2 * step_rows) return false;

  const TimeRange times{next_time_, std::min(times_.last, segments[taken - 1]->last().time)};
  RollupReader reader(states_.memory(), plan_, RollupReader::Output::kStates, interrupt);
  reader.pin(nullptr, states_, environment);
  const TimeRange buckets =
      overlap(buckets_,
              reader.grid().buckets_holding({std::max(times.first, segments[0]->first().time), times.last}));
  TRY(rewrite_buckets(states_, next_id_, reader, TimeSet(buckets), times));
  state_bytes_ = 0;
  for (const Ref<Segment>& segment : states_.segments_meeting(buckets)) {
    TRY_ASSIGN(const size_t bytes, segment->text_bytes(states_.shape()));
    state_bytes_ += bytes;
  }
  next_time_ = times.last + 1;
  folded_.clear();
  TRY_ALLOC(folded_.append(folded_segments()));
  return true;
}

TimeRange HeadStart::times_left(TimeRange buckets) const {
  return buckets.first == buckets_.first ? TimeRange{.first = next_time_} : TimeRange{};
}

}  // namespace freshet
