#include "view/flow_view.h"

#include "storage/key_index.h"

#include "time/arithmetic.h"

namespace freshet {
namespace {

// At least those of the rows that differ. It looks at the rows themselves only if they are few.
TimeSet times_changed(const RowSet& before, const RowSet& after) {
  constexpr uint64_t kMostCompared = 4 * kBatchRows;
  TimeSet segments = after.times_changed_since(before);
  if (segments.empty() || !after.shape().time_column || before.shape().types != after.shape().types)
    return segments;
  const TimeRange all{segments.ranges().front().first, segments.ranges().back().last};
  if (std::max(before.count_within(all).value_or(UINT64_MAX), after.count_within(all).value_or(UINT64_MAX)) >
      kMostCompared)
    return segments;
  TimeSet rows;
  const Delta delta{nullptr, before};
  for (ChangeFeed feed(delta, after);;) {
    const Result<const Change*> change = feed.next();
    if (!change || *change == nullptr) return change ? rows : segments;
    for (const Batch& some : {(*change)->removed, (*change)->added}) {
      if (some.rows != 0)
        rows.add({after.shape().positions(some)[0].time, after.shape().positions(some)[some.rows - 1].time});
    }
  }
}

}  // namespace

FlowView::FlowView(Memory& memory, ViewDefinition definition, ViewProgress progress)
    : View(memory, std::move(definition), std::move(progress)), inputs_(sources().size()) {}

std::vector<RowSet> FlowView::current_rows() const {
  std::vector<RowSet> rows;
  for (const auto& source : sources()) rows.push_back(source->rows);
  return rows;
}

Status FlowView::make_dataflow() {
  TRY_ASSIGN(dataflow_, definition_.make_dataflow(memory_, progress_.bounds.frozen_before != INT64_MIN));
  dataflow_->context().next_id = progress_.next_row_id;
  return {};
}

Round FlowView::quiet_round() const {
  const ViewBounds& bounds = progress_.bounds;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i] = {progress_.cursors ? &(*progress_.cursors)[i] : &sources()[i]->rows};
    inputs_[i].horizon = bounds.expired[i].horizon.value_or(INT64_MIN);
    inputs_[i].expired_end = bounds.expired[i].end();
  }
  return {inputs_, false, bounds.clock, bounds.clock, bounds.floor, bounds.frozen_before};
}

Result<std::optional<Delta>> FlowView::run(const Round& round, RowSet& output) {
  FlowContext& context = dataflow_->context();
  Result<std::optional<Delta>> delta = dataflow_->update(round, output);
  progress_.skipped_rows += std::exchange(context.counts.skipped, 0);
  progress_.next_row_id = context.next_id;
  return delta;
}

// A live view has a row for each of its table's, and so keeps just those that have expired. Any other keeps
// all that is as old as those, if its rows have a time; but not top rows, which nothing could displace.
Status FlowView::keep_history() {
  ViewBounds& bounds = progress_.bounds;
  if (definition_.live) {
    TRY_ASSIGN(progress_.unpublished, bounds.expired[0].within(latest_rows()));
    return {};
  }
  for (size_t i = 0; i < sources().size(); ++i) {
    if (output().time_column && sources()[i]->time_column && !definition_.ranks_across_time)
      bounds.frozen_before =
          std::max(bounds.frozen_before,
                   output().time_scale().tick_from(bounds.expired[i].end(), sources()[i]->time_scale()));
    bounds.expired[i] = {};
  }
  TRY_ASSIGN(progress_.unpublished, latest_rows().without({.first = bounds.frozen_before}));
  return {};
}

Status FlowView::start(int64_t now) {
  TRY(keep_history());
  TRY(make_dataflow());
  progress_.bounds.clock = now;
  progress_.bounds.floor = floor_at(now);
  if (progress_.bounds.floor != INT64_MIN) {
    TRY_ASSIGN(progress_.unpublished, progress_.unpublished->without({.last = progress_.bounds.floor - 1}));
  }
  progress_.cursors = current_rows();
  for (size_t i = 0; i < sources().size(); ++i) {
    RowSet& cursor = (*progress_.cursors)[i];
    const int64_t first_time =
        std::max(progress_.bounds.expired[i].horizon.value_or(INT64_MIN), definition_.start_time());
    TRY_ASSIGN(cursor, cursor.prefix(cursor.segments_before(start_of(first_time))));
  }
  progress_.seeding = true;
  ++progress_.version;
  Round round = quiet_round();
  round.first = true;
  TRY(run(round, *progress_.unpublished));
  return {};
}

Result<bool> FlowView::load(const std::function<Result<bool>(Dataflow&, const Round&)>& fill) {
  TRY(make_dataflow());
  return fill(*dataflow_, quiet_round());
}

// Each cursor is a leading part of its source, so changes behind the seed are taken along the way. The last
// sources go first, as they are what the first are joined to.
Status FlowView::seed(uint64_t rows) {
  if (dataflow_->facts().merges_sources) return catch_up(nullptr);
  std::vector<RowSet> next = *progress_.cursors;
  uint64_t taken = 0;
  for (size_t i = next.size(); i-- > 0;) {
    const RowSet& all = sources()[i]->rows;
    const auto seen = next[i].segments();
    size_t end = seen.empty() ? 0 : all.segments_before(seen.back()->last()) + 1;
    for (; end < all.segments().size() && (taken == 0 || taken < rows); ++end)
      taken += all.segments()[end]->rows();
    if (end < all.segments().size()) {
      TRY_ASSIGN(next[i], all.prefix(end));
      return move_cursors(std::move(next), nullptr);
    }
    next[i] = all;
  }
  return catch_up(nullptr);
}

Status FlowView::catch_up(const InterruptFlag* interrupt) {
  if (!progress_.cursors) return {};
  TRY(move_cursors(current_rows(), interrupt));
  progress_.seeding = false;
  if (!progress_.paused) progress_.cursors.reset();
  return {};
}

Status FlowView::move_cursors(std::vector<RowSet> rows, const InterruptFlag* interrupt) {
  Round round = quiet_round();
  round.interrupt = interrupt;
  std::vector<Delta> deltas(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    deltas[i].before = (*progress_.cursors)[i];
    inputs_[i].rows = &rows[i];
    inputs_[i].delta = &deltas[i];
  }
  if (!progress_.unpublished) progress_.unpublished = output().rows;
  TRY(run(round, *progress_.unpublished));
  progress_.cursors = std::move(rows);
  return {};
}

// Readers should not have to wait while windows are repaired. And a view that has seen rows expire must
// follow just the rows that differ, as it would in a replay of the log.
bool FlowView::needs_private_commit(const Relation& table, bool only_appends) const {
  return !only_appends && dataflow_ && reads(table) &&
         (dataflow_->facts().repairs || progress_.bounds.has_expired_rows());
}

Status FlowView::follow(Wave& wave) {
  const auto expires = [&](const auto& source) {
    const Wave::Entry* entry = wave.find(*source);
    return entry != nullptr && entry->expired;
  };
  if (std::ranges::any_of(sources(), expires)) return take_expiry(wave);
  if (!is_running()) return {};
  const Round round = quiet_round();
  // A repair forgets rows that have expired. So it must not start for an upsert that changes nothing, which a
  // replay of the log does not see.
  std::vector<Delta> versions(!wave.in_place && progress_.bounds.has_expired_rows() ? inputs_.size() : 0);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Wave::Entry* entry = wave.find(*sources()[i]);
    if (entry == nullptr) continue;
    if (!versions.empty()) versions[i].before = entry->delta.before;
    inputs_[i].rows = entry->rows;
    inputs_[i].delta = versions.empty() ? &entry->delta : &versions[i];
  }
  return run_in(wave, round);
}

Status FlowView::run_in(Wave& wave, const Round& round) {
  Round followed = round;
  followed.has_followers = output().followers != 0 || (!output().keys.empty() && output().keys[0].index &&
                                                       output().keys[0].index->is_built());
  RowSet& target = wave.in_place ? output().rows : progress_.unpublished.emplace(output().rows);
  TRY_ASSIGN(std::optional<Delta> delta, run(followed, target));
  if (!delta) return {};
  if (!wave.in_place) delta->before = output().rows;
  wave.add({&output(), &target, std::move(*delta)});
  return {};
}

// Whatever it has not seen is taken first, even in a pause, as it could not be later.
Status FlowView::take_expiry(Wave& wave) {
  Status status = catch_up(nullptr);
  Round round = quiet_round();
  round.has_followers = true;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Wave::Entry* entry = wave.find(*sources()[i]);
    if (entry == nullptr) continue;
    inputs_[i] = {entry->rows, &entry->delta, entry->expired ? &*entry->expired : nullptr,
                  inputs_[i].horizon};
    if (entry->expired) progress_.bounds.expired[i].add(*entry->expired, definition_.start_time());
    inputs_[i].expired_end = progress_.bounds.expired[i].end();
  }
  if (status && dataflow_) {
    const bool had_changes = progress_.unpublished.has_value();
    if (!had_changes) progress_.unpublished = output().rows;
    Result<std::optional<Delta>> delta = run(round, *progress_.unpublished);
    if (!had_changes && (!delta || !*delta)) progress_.unpublished.reset();
    if (!delta) status = std::move(delta.error());
    for (size_t i = 0; progress_.cursors && i < inputs_.size(); ++i)
      (*progress_.cursors)[i] = RowSet(*inputs_[i].rows);
  }
  stop_unless(status);
  offer(wave);
  return {};
}

void FlowView::offer(Wave& wave) {
  if (progress_.unpublished && !progress_.paused && wave.find(output()) == nullptr)
    wave.add({&output(), &*progress_.unpublished, {nullptr, output().rows}});
}

// If the stored rows cannot be read, moving the clock will say so.
int64_t FlowView::next_move(std::optional<int64_t> until) const {
  if (!is_running() || !dataflow_->facts().reads_clock) return INT64_MAX;
  return dataflow_->next_change(quiet_round(), until).value_or(until.value_or(progress_.bounds.clock));
}

Status FlowView::move_clock(int64_t now, Wave& wave) {
  if (!is_running()) return {};
  Round round = quiet_round();
  round.now = now;
  TRY(run_in(wave, round));
  progress_.bounds.clock = now;
  return {};
}

// A repair may rewrite any row of a live view whose source row is still there, so those stay.
int64_t FlowView::highest_floor() const {
  if (!definition_.live) return INT64_MAX;
  return progress_.bounds.expired.empty() ? INT64_MIN
                                          : progress_.bounds.expired[0].horizon.value_or(INT64_MIN);
}

int64_t FlowView::floor_at(int64_t now) const {
  const int64_t floor =
      definition_.retention
          ? subtract_interval(now - definition_.retention_delay, *definition_.retention).value_or(INT64_MIN)
          : INT64_MIN;
  return std::max({progress_.bounds.floor, std::min(output().time_scale().tick_from(floor), highest_floor()),
                   own_floor()});
}

int64_t FlowView::next_expiry() const {
  if (!is_running() || output().rows.rows() == 0) return INT64_MAX;
  const int64_t oldest = output().rows.segments().front()->first().time;
  if (oldest < own_floor()) return kMinTimestamp;
  if (!definition_.retention || oldest >= highest_floor()) return INT64_MAX;
  // A month on and a month back may not meet, at the end of one.
  int64_t due = add_interval(output().time_scale().micros_at(oldest) + 1 + definition_.retention_delay,
                             *definition_.retention)
                    .value_or(INT64_MAX);
  while (due <= kMaxTimestamp && floor_at(due) <= oldest) due += kMicrosPerDay;
  return due;
}

Status FlowView::apply_retention(int64_t now, Wave& wave) {
  const int64_t floor = floor_at(now);
  if (!is_running() || floor == INT64_MIN) return {};
  const std::array<TimeRange, 1> old{{{.last = floor - 1}}};
  TRY_ASSIGN(RowSet rest, output().rows.without(old[0]));
  TRY_ASSIGN(Expired expired, Expired::of(output().rows, rest, old, now));
  progress_.bounds.floor = floor;
  TRY(run(quiet_round(), rest));
  wave.add({&output(),
            &progress_.unpublished.emplace(std::move(rest)),
            {nullptr, output().rows},
            std::move(expired)});
  return {};
}

void FlowView::pause() {
  if (!dataflow_) return;
  progress_.paused = true;
  if (!progress_.cursors) progress_.cursors = current_rows();
}

Status FlowView::resume() {
  progress_.paused = false;
  return progress_.seeding ? Status() : catch_up(nullptr);
}

void FlowView::stop(std::string reason) {
  dataflow_.reset();
  View::stop(std::move(reason));
}

bool FlowView::publish_rows() {
  if (progress_.unpublished && !progress_.paused)
    output().rows = *std::exchange(progress_.unpublished, std::nullopt);
  if (!progress_.cursors || !definition_.summary) {
    shown_rows_.reset();
  } else if (!progress_.unpublished) {
    shown_rows_ = (*progress_.cursors)[0];
  }
  is_behind_ = !is_running();
  return is_running();
}

// A view keeps rows that its source has lost.
ViewCoverage FlowView::coverage() const {
  ViewCoverage view{definition_.output, definition_.summary, {}, "it is not up to date", is_behind_};
  if (is_behind_)
    view.doubtful = shown_rows_ ? times_changed(*shown_rows_, sources()[0]->rows) : TimeSet(TimeRange());
  const ViewBounds& bounds = report().bounds;
  const Expired& expired = bounds.expired[0];
  const int64_t own_start = std::max(bounds.floor, bounds.frozen_before);
  const std::optional<ViewSummary::Time>& time = view.summary->time;
  if (own_start != INT64_MIN)
    view.doubtful.add({.last = time && view.summary->key_columns[time->key] == output().time_column
                                   ? own_start - 1
                                   : INT64_MAX});
  if (expired.horizon > INT64_MIN) view.doubtful.add({.last = *expired.horizon - 1});
  for (const TimeRange gap : expired.gaps) view.doubtful.add(gap);
  if (!is_behind_) view.reason = "rows of that time have expired, from it or from its table";
  return view;
}

void FlowView::take_plan(ViewDefinition altered, size_t source, std::span<const size_t> places) {
  if (!dataflow_) return;
  definition_.plan = std::move(altered.plan);
  dataflow_->move_columns(source, places, sources()[source]->rows.shape());
  if (progress_.cursors) progress_.cursors = current_rows();
}

}  // namespace freshet
