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
  TimeSet wanted = options_.force ? window_ : rollup->state().invalid.within(window_.ranges()[0]);
  wanted.remove(rollup->state().dropped);
  if (wanted.empty()) return true;
  TRY_ASSIGN(const TimeSet batch,
             rollup->next_batch(wanted, options_.newest_first, options_.buckets_per_batch));
  TRY(database_.refresh(*rollup, batch, now_, interrupt));
  window_.remove(options_.newest_first ? TimeRange{.first = batch.ranges().front().first}
                                       : TimeRange{.last = batch.ranges().back().last});
  wanted.remove(batch);
  return ++batches_ == options_.most_batches || wanted.empty();
}

Result<Rollup*> rollup_of(const Database& database, const Relation& relation) {
  if (Rollup* rollup = Rollup::of(database.views().of(relation))) return rollup;
  return fail(ErrorCode::kInvalid, "relation ", quote(relation.name, '"'), " is not a continuous aggregate");
}

}  // namespace freshet
