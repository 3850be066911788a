#include "db/continuous/rollup_refresh.h"

namespace freshet {

Refresh::Refresh(Database& database, Rollup& rollup, std::optional<int64_t> start, std::optional<int64_t> end,
                 RefreshOptions options, int64_t now)
    : database_(database),
      view_(rollup.definition().output),
      options_(options),
      now_(now),
      window_({start ? rollup.grid().bucket_from(*start) : INT64_MIN,
               end ? saturated_sum(rollup.grid().bucket_of(*end), -1) : INT64_MAX}),
      has_whole_bucket_(
          !window_.empty() &&
          (!start || !end || rollup.grid().bucket_before(rollup.grid().bucket_of(*end)) >= *start)) {}

Result<bool> Refresh::step(const InterruptFlag* interrupt) {
  if (window_.empty()) return true;
  if (view_->dropped)
    return fail(ErrorCode::kNotFound, "continuous aggregate ", quote(view_->name, '"'),
                " was dropped or replaced during its refresh");
  TRY_ASSIGN(Rollup * rollup, rollup_of(database_, *view_));
  if (rollup->is_halted())
    return fail(ErrorCode::kInvalid, "cannot refresh: ", view_->warning)
        .with_hint("ALTER VIEW ... RESUME comes first");
  TimeSet wanted = wanted_buckets(*rollup);
  if (wanted.empty()) return true;
  if (batch_.empty()) TRY(start_batch(*rollup, wanted));
  if (extend_head_start(*rollup, interrupt)) return false;
  const TimeSet batch = std::exchange(batch_, {});
  const std::optional<HeadStart> head_start = std::exchange(head_start_, std::nullopt);
  // Some may have been dropped between the steps.
  TimeSet kept = batch;
  kept.remove(rollup->state().dropped);
  const bool is_whole =
      std::ranges::all_of(batch.ranges(), [&](TimeRange range) { return kept.contains(range); });
  if (!kept.empty())
    TRY(database_.refresh(*rollup, kept, now_, interrupt, head_start && is_whole ? &*head_start : nullptr));
  window_.remove(options_.newest_first ? TimeRange{.first = batch.ranges().front().first}
                                       : TimeRange{.last = batch.ranges().back().last});
  wanted.remove(batch);
  return ++batches_ == options_.most_batches || wanted.empty();
}

TimeSet Refresh::wanted_buckets(const Rollup& rollup) const {
  TimeSet wanted = options_.force ? window_ : rollup.state().invalid.within(window_.ranges()[0]);
  wanted.remove(rollup.state().dropped);
  return wanted;
}

Status Refresh::start_batch(Rollup& rollup, const TimeSet& wanted) {
  // Where batches are counted, they are not made smaller for the sake of short steps.
  const uint64_t rows = options_.most_batches ? RollupReader::kSliceRows : HeadStart::kStepRows;
  TRY_ASSIGN(batch_, rollup.next_batch(wanted, options_.newest_first, rows, options_.buckets_per_batch));
  // Only the range that was taken last can have many more rows than that.
  head_start_.emplace(view_->rollup, rollup.state(),
                      options_.newest_first ? batch_.ranges().front() : batch_.ranges().back(),
                      rollup.grid());
  return {};
}

// False if it is time for the batch's last step. That meets any error again.
bool Refresh::extend_head_start(const Rollup& rollup, const InterruptFlag* interrupt) {
  if (head_start_->holds_for(view_->rollup, rollup.state().history)) {
    const Result<bool> advanced = head_start_->advance({now_, static_cast<uint64_t>(now_)},
                                                       interrupt != nullptr ? *interrupt : kNeverInterrupted);
    if (advanced) return *advanced;
  }
  head_start_.reset();
  return false;
}

Result<Rollup*> rollup_of(const Database& database, const Relation& relation) {
  if (Rollup* rollup = Rollup::of(database.views().of(relation))) return rollup;
  return fail(ErrorCode::kInvalid, "relation ", quote(relation.name, '"'), " is not a continuous aggregate");
}

}  // namespace freshet
