#include "view/rollup.h"

#include "view/rollup_writer.h"

namespace freshet {
namespace {

const InterruptFlag& or_never(const InterruptFlag* interrupt) {
  return interrupt != nullptr ? *interrupt : kNeverInterrupted;
}

bool is_computed_from(const RollupPlan& plan, const Relation& table) {
  return std::ranges::any_of(plan.sources, [&](const auto& source) {
    return source.get() == &table || (source->rollup && is_computed_from(*source->rollup, table));
  });
}

}  // namespace

// Relations as a wave leaves them.
class Rollup::WaveSource final : public RowSource {
 public:
  explicit WaveSource(const Wave& wave) : wave_(wave) {}

  const RowSet& rows_of(const Relation& relation) const override {
    const Wave::Entry* entry = wave_.find(relation);
    return entry != nullptr ? *entry->rows : relation.rows;
  }

  std::shared_ptr<const RollupState> rollup_state_of(const Relation& relation) const override {
    const Wave::Entry* entry = wave_.find(relation);
    return entry != nullptr && entry->rollup != nullptr
               ? std::make_shared<RollupState>(entry->rollup->state())
               : relation.rollup_state;
  }

  bool is_indexed(const Relation& /*relation*/) const override { return false; }

 private:
  const Wave& wave_;
};

Rollup::Rollup(Memory& memory, ViewDefinition definition, ViewProgress progress)
    : View(memory, std::move(definition), std::move(progress)),
      version_{{.stored = output().rows.emptied(),
                .invalid = TimeSet(TimeRange{}),
                .history = plan().history->rows,
                .materialized_only = definition_.continuous->materialized_only},
               output().rows.emptied()},
      invalidation_(std::make_unique<Invalidation>(memory, plan())) {}

void Rollup::restore(Version version, bool missed_commit) {
  version_ = std::move(version);
  missed_commit_ = missed_commit;
}

Status Rollup::start(int64_t now) {
  ++progress_.version;
  progress_.bounds.clock = now;
  return {};
}

Status Rollup::catch_up(const InterruptFlag* interrupt) {
  if (std::exchange(definition_.continuous->with_data, false)) {
    TRY_ASSIGN(Version filled, refreshed(state().invalid, progress_.bounds.clock, interrupt));
    adopt(std::move(filled));
  }
  if (!std::exchange(missed_commit_, false)) return {};
  invalidate(TimeSet(TimeRange{}));
  return settle(nullptr, interrupt);
}

Result<TimeSet> Rollup::next_batch(const TimeSet& wanted, bool newest_first, uint64_t rows,
                                   std::optional<int64_t> most_buckets) {
  RollupReader reader(output().rows.memory(), output().rollup, RollupReader::Output::kRows,
                      kNeverInterrupted);
  reader.pin(nullptr, state().history, {});
  TimeSet batch;
  for (size_t i = 0; i < wanted.ranges().size() && rows != 0; ++i) {
    const TimeRange range = wanted.ranges()[newest_first ? wanted.ranges().size() - 1 - i : i];
    TimeRange slice = reader.slice(range, newest_first, rows);
    TRY_ASSIGN(std::optional<int64_t> bucket,
               most_buckets ? reader.outermost_bucket(slice, newest_first) : std::nullopt);
    for (int64_t count = 1; bucket && count < *most_buckets && *bucket >= slice.first && *bucket < slice.last;
         ++count)
      bucket =
          newest_first ? grid().bucket_of(saturated_sum(*bucket, -1)) : grid().end_of_bucket(*bucket) + 1;
    if (bucket) {
      slice = overlap(slice, newest_first
                                 ? TimeRange{.first = *bucket}
                                 : TimeRange{.last = std::max(slice.first, grid().end_of_bucket(*bucket))});
      rows = 0;
    }
    batch.add(slice);
  }
  return batch;
}

Result<Rollup::Version> Rollup::refreshed(const TimeSet& buckets, int64_t now, const InterruptFlag* interrupt,
                                          const HeadStart* head_start) const {
  Version next = version_;
  RollupState& state = next.state;
  RollupReader reader(output().rows.memory(), output().rollup, RollupReader::Output::kRows,
                      or_never(interrupt));
  reader.pin(nullptr, head_start != nullptr ? head_start->states() : state.history,
             {now, static_cast<uint64_t>(now)});
  for (const TimeRange& range : buckets.ranges()) {
    TRY(rewrite_buckets(state.stored, state.next_row_id, reader, TimeSet(range),
                        head_start != nullptr ? head_start->times_left(range) : TimeRange()));
  }
  state.invalid.remove(buckets);
  if (state.stored.rows() != 0) {
    const int64_t end = reader.grid().end_of_bucket(state.stored.newest_time());
    state.watermark = std::max(state.watermark, std::optional(saturated_sum(end, 1)));
  }
  if (!is_followed() && !is_halted()) state.behind.reset();
  if (!state.behind) next.rows = state.stored;
  return next;
}

Result<Rollup::Version> Rollup::without(std::span<const TimeRange> buckets) const {
  Version next = version_;
  RollupState& state = next.state;
  for (const TimeRange& range : buckets) {
    TRY_ASSIGN(state.stored, state.stored.without(range));
    TRY_ASSIGN(state.history, state.history.without(range));
    TRY_ASSIGN(next.rows, state.behind ? next.rows.without(range) : state.stored);
    state.dropped.add(range);
  }
  state.invalid.remove(state.dropped);
  if (state.behind) state.behind->remove(state.dropped);
  state.watermark.reset();
  if (state.stored.rows() != 0)
    state.watermark = saturated_sum(invalidation_->grid().end_of_bucket(state.stored.newest_time()), 1);
  return next;
}

void Rollup::adopt(Version version, std::optional<Expired> expired) {
  version_ = std::move(version);
  has_refreshed_ = !expired;
  expired_ = std::move(expired);
  has_changed_ = true;
}

Status Rollup::keep_current(const InterruptFlag* interrupt) {
  if (!state().is_completed_on_reading()) return {};
  Version next = version_;
  next.state.behind = state().invalid;
  TRY(bring_up(next, nullptr, interrupt));
  version_ = std::move(next);
  has_changed_ = true;
  return {};
}

Status Rollup::set_materialized_only(bool materialized_only) {
  RollupState& state = version_.state;
  if (state.materialized_only == materialized_only) return {};
  state.materialized_only = materialized_only;
  state.behind.reset();
  version_.rows = state.stored;
  touched_.add(state.invalid);
  has_changed_ = true;
  if (!materialized_only && is_followed()) state.behind = state.invalid;
  return settle(nullptr, nullptr);
}

void Rollup::forget_stored_rows() {
  RollupState& state = version_.state;
  state.stored = state.stored.emptied();
  state.watermark.reset();
  state.invalid = TimeSet(TimeRange{});
  state.invalid.remove(state.dropped);
  if (!state.behind) version_.rows = state.stored;
  has_changed_ = true;
}

bool Rollup::needs_private_commit(const Relation& table, bool /*only_appends*/) const {
  return state().behind ? is_computed_from(plan(), table) : reads(table) && sources()[0].get() != &table;
}

Status Rollup::prepare_expiry(const Relation& source, std::span<const TimeRange> ranges, int64_t now) {
  if (&source != sources()[0].get()) return {};
  RowSet history = state().history;
  int64_t next_id = state().next_row_id;
  RollupReader reader(output().rows.memory(), output().rollup, RollupReader::Output::kStates,
                      kNeverInterrupted);
  for (const TimeRange& times : ranges) {
    reader.pin(nullptr, history, {now, static_cast<uint64_t>(now)});
    TRY_ASSIGN(const auto rows, source.rollup ? std::optional(times) : source.rows.times_within(times));
    TimeSet buckets = rows ? TimeSet(grid().buckets_holding(*rows)) : TimeSet();
    buckets.remove(state().dropped);
    TRY(rewrite_buckets(history, next_id, reader, buckets, times));
  }
  folded_.emplace(std::move(history), next_id);
  return {};
}

// The usual commit adds rows to buckets that are invalid already.
bool Rollup::is_unmoved_by(const Wave& wave) const {
  const Wave::Entry& entry = wave.entries()[0];
  if (!wave.in_place || output().followers != 0 || entry.relation != sources()[0].get() ||
      entry.delta.change->removed.rows != 0 || !invalidation_->grid().is_orderly())
    return false;
  const Positions added = entry.rows->shape().positions(entry.delta.change->added);
  return added.rows != 0 && state().invalid.contains({added[0].time, added[added.rows - 1].time});
}

Status Rollup::follow(Wave& wave) {
  if (is_unmoved_by(wave)) return {};
  const WaveSource source(wave);
  invalidation_->clear();
  for (const auto& relation : sources()) {
    const Wave::Entry* entry = wave.find(*relation);
    if (entry == nullptr) continue;
    if (relation == sources()[0]) {
      take(*entry);
    } else {
      invalidation_->add_joined_rows(*relation, entry->delta, *entry->rows, source.rows_of(*sources()[0]));
    }
  }
  invalidate(invalidation_->buckets());
  stop_unless(settle(&source, nullptr));
  offer(wave);
  return {};
}

void Rollup::take(const Wave::Entry& entry) {
  if (entry.expired) {
    std::tie(version_.state.history, version_.state.next_row_id) = *std::exchange(folded_, std::nullopt);
    has_changed_ = true;
    return;
  }
  // Those who read it may have been refreshed since it became invalid.
  static const TimeSet nothing;
  invalidation_->add_rows(entry.delta, *entry.rows,
                          output().followers == 0 && !state().behind ? state().invalid : nothing);
  if (entry.rollup == nullptr) return;
  for (const TimeRange& range : entry.rollup->touched_.ranges()) invalidation_->add_times(range);
}

void Rollup::invalidate(const TimeSet& buckets) {
  RollupState& state = version_.state;
  if (state.is_completed_on_reading() && output().rollups != 0) touched_.add(buckets);
  for (TimeSet* marks : {&state.invalid, state.behind ? &*state.behind : nullptr}) {
    const auto is_marked = [&](const TimeRange& range) { return marks->contains(range); };
    if (marks == nullptr || std::ranges::all_of(buckets.ranges(), is_marked)) continue;
    marks->add(buckets);
    marks->bound();
    marks->remove(state.dropped);
    has_changed_ = true;
  }
}

// Rows of its own are brought up to date, or given up if nobody needs them.
Status Rollup::settle(const RowSource* source, const InterruptFlag* interrupt) {
  if (!state().behind || is_halted()) return {};
  if (is_followed() && state().behind->empty()) return {};
  Version next = version_;
  if (is_followed()) {
    TRY(bring_up(next, source, interrupt));
  } else {
    touched_.add(*std::exchange(next.state.behind, std::nullopt));
    next.rows = next.state.stored;
  }
  version_ = std::move(next);
  has_changed_ = true;
  return {};
}

Status Rollup::bring_up(Version& version, const RowSource* source, const InterruptFlag* interrupt) const {
  RollupReader reader(output().rows.memory(), output().rollup, RollupReader::Output::kRows,
                      or_never(interrupt));
  reader.pin(source, version.state.history, {progress_.bounds.clock});
  TRY(rewrite_buckets(version.rows, version.state.next_row_id, reader, *version.state.behind));
  version.state.behind->clear();
  return {};
}

Status Rollup::resume() {
  progress_.paused = false;
  progress_.error.reset();
  return settle(nullptr, nullptr);
}

void Rollup::offer(Wave& wave) {
  const bool is_news = expired_ || !touched_.empty() || !version_.rows.is_same_version(output().rows);
  if (is_news && wave.find(output()) == nullptr)
    wave.add({&output(), &version_.rows, {nullptr, output().rows}, expired_, this});
}

// Its history is of rows that the hypertable no longer has.
ViewCoverage Rollup::coverage() const {
  const RollupState& state = *output().rollup_state;
  ViewCoverage view{definition_.output, definition_.summary, state.invalid,
                    "those buckets have not been refreshed, or have expired", true};
  if (state.behind) view.doubtful = *state.behind;
  view.doubtful.add(state.dropped);
  if (state.history.rows() != 0) view.doubtful.add({.last = state.history.newest_time()});
  if (report().status == ViewStatus::kError) view.doubtful.add(TimeRange());
  return view;
}

bool Rollup::publish_rows() {
  if (std::exchange(has_changed_, false)) {
    output().rows = version_.rows;
    output().rollup_state = std::make_shared<RollupState>(state());
    definition_.continuous->materialized_only = state().materialized_only;
  }
  touched_.clear();
  expired_.reset();
  const bool has_refreshed = std::exchange(has_refreshed_, false);
  return !is_halted() && (!state().materialized_only || has_refreshed);
}

void Rollup::take_plan(ViewDefinition altered, size_t /*source*/, std::span<const size_t> /*places*/) {
  definition_.plan = std::move(altered.plan);
  output().rollup = altered.output->rollup;
  invalidation_ = std::make_unique<Invalidation>(memory_, plan());
}

}  // namespace freshet
