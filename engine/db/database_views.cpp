// The part of Database that shows readers what its views have done.
#include "db/database.h"
#include "storage/key_index.h"
#include "time/format.h"

namespace freshet {
namespace {

// A table's writer does that itself. An index that cannot take the rows is built again when it is next
// needed.
void index_new_rows(const Wave::Entry& entry) {
  Relation& view = *entry.relation;
  if (view.kind == ast::ObjectKind::kTable || view.keys.empty() || !view.keys[0].index ||
      !view.keys[0].index->is_built())
    return;
  const UniqueKey& key = view.keys[0];
  KeyPrints prints(entry.rows->memory());
  const auto file = [&]() -> Status {
    for (ChangeFeed feed(entry.delta, *entry.rows);;) {
      TRY_ASSIGN(const Change* change, feed.next());
      if (change == nullptr) return {};
      if (change->added.rows == 0) continue;
      TRY(prints.compute(change->added, key.columns));
      TRY(key.index->add(prints.prints(), entry.rows->shape().positions(change->added)));
    }
  };
  file() ? key.index->drop_if_bloated(entry.rows->rows()) : view.renew_indexes();
}

}  // namespace

void Database::drive(View& view, const ViewAction& action, bool is_commit) {
  // A paused view that stops shows what it held back. The last commit's number then stands for two states.
  const bool blurs_commit = !is_commit && view.progress().paused;
  view.stop_unless(action(wave_));
  pass_on(std::array{&view}, is_commit, blurs_commit);
}

void Database::conclude(Views team, std::span<const Status> statuses) {
  for (size_t i = 0; i < team.size(); ++i) team[i]->stop_unless(statuses[i]);
  pass_on(team, false, false);
}

void Database::pass_on(Views driven, bool is_commit, bool blurs_commit) {
  for (View* view : driven) view->offer(wave_);
  views_.propagate(wave_);
  Lock lock = lock_for_publishing();
  if (is_commit) ++last_commit_;
  publish_wave(driven);
  for (const Wave::Entry& entry : wave_.entries()) entry.relation->unchanged_since += blurs_commit ? 1 : 0;
  lock.unlock();
  end_wave();
}

void Database::publish_wave(Views driven) {
  for (const Wave::Entry& entry : wave_.entries()) {
    entry.relation->commits += entry.expired ? 0 : 1;
    entry.relation->unchanged_since = last_commit_;
    index_new_rows(entry);
  }
  bool statuses_changed = false;
  for (View* view : views_.downstream(wave_)) {
    if (statuses_changed || std::ranges::find(driven, view) != driven.end() || view->is_reached_by(wave_))
      statuses_changed = publish_view(*view) || statuses_changed;
  }
}

void Database::end_wave() {
  if (!feeds_.empty()) feeds_.deliver(wave_);
  if (observer_) observer_(wave_);
  wave_.clear();
}

bool Database::publish_view(View& view) {
  const ViewReport& report = view.report();
  const bool had_stopped = report.status == ViewStatus::kError;
  const uint64_t skipped =
      report.version == view.progress().version ? report.skipped_rows : view.progress().skipped_rows;
  const bool status_changed = view.publish();
  // Without files, nothing waits for a flush.
  if (!directory_) view.mark_flushed(0);
  if (!had_stopped && report.status == ViewStatus::kError && views_.of(view.output()) != nullptr)
    notify(granted_name(view.output()), view.output().warning);
  const bool has_skipped = report.skipped_rows != skipped && view.output().listed;
  if (const auto frozen = has_skipped ? view.frozen_until() : std::nullopt) {
    notify(view.output().name,
           concat("view ", excerpt(view.output().name), " is frozen up to ", format_timestamp(*frozen - 1),
                  ", as rows have expired from its table; changed rows that it skips: ",
                  report.skipped_rows - skipped));
  }
  return status_changed;
}

void Database::list(std::unique_ptr<View> view) {
  View& added = *view;
  added.output().unchanged_since = last_commit_ + 1;
  for (const auto& source : added.sources()) {
    if (!source->has_role(StreamInfo::Role::kRecords) && !source->has_role(StreamInfo::Role::kInlet))
      continue;
    const std::shared_ptr<Relation> old = catalog_.find(source->name);
    if (old && old != source) remove(*old);
    catalog_.add(source);
  }
  catalog_.add(added.definition().output);
  views_.add(std::move(view));
  publish_view(added);
  added.mark_flushed(now());
}

void Database::add(std::unique_ptr<View> view, std::optional<Job> job) {
  alter([&] {
    give_to_owner(view->output());
    list(std::move(view));
    if (job) put_job(std::move(*job));
  });
}

void Database::swap_in(Replacement replacement) {
  alter([&] {
    if (replacement.relation->kind == ast::ObjectKind::kView ||
        replacement.relation->kind == ast::ObjectKind::kTable) {
      remove(*catalog_.find(replacement.relation->name));
      replacement.relation->unchanged_since = last_commit_ + 1;
      catalog_.add(replacement.relation);
    }
    for (auto& view : replacement.views) {
      const std::shared_ptr<Relation> old = catalog_.find(view->output().name);
      if (views_.of(*old)->progress().paused &&
          (&view->output() != replacement.relation.get() || replacement.is_rebuild))
        view->pause();
      skip_recomputed_records(*views_.of(*old), *view);
      remove(*old);
      list(std::move(view));
    }
  });
}

// Those who have had the records of the old version get only later ones of the new.
void Database::skip_recomputed_records(const View& old, const View& view) {
  const Relation& output = view.output();
  const Job* job = output.stream ? scheduler_.find_for_view(output.name) : nullptr;
  if (job != nullptr && output.has_role(StreamInfo::Role::kChanges))
    notify(
        granted_name(output),
        concat("topic ", excerpt(output.stream->topic),
               " gets the new rows of its table, but no tombstone for a key that only the old version had"));
  if (job == nullptr || output.has_role(StreamInfo::Role::kChanges)) return;
  if (job->view.next_to_send == 1 && output.has_role(StreamInfo::Role::kStream)) return;
  Job moved = *job;
  moved.view.next_to_send = view.progress().next_row_id;
  // One that was paused or had failed has yet to send what arrived after its last record.
  if (old.report().status != ViewStatus::kActive) {
    const TimeRange later{.first = old.output().rows.newest_time() + 1};
    moved.view.next_to_send -= static_cast<int64_t>(view.latest_rows().count_within(later).value_or(0));
  }
  scheduler_.put(std::move(moved));
}

void Database::terminate(View& view) {
  const std::shared_ptr<Relation> output = view.definition().output;
  StreamInfo info = *output->stream;
  info.query_id.clear();
  info.read_only = info.role == StreamInfo::Role::kTable;
  alter(*output, [&] {
    output->next_row_id = view.progress().next_row_id;
    views_.remove(*output);
    if (const auto inlet = catalog_.find(helper_name(StreamInfo::Role::kInlet, output->name))) remove(*inlet);
    if (const Job* job = scheduler_.find_for_view(output->name)) {
      Job reader = *job;
      reader.view.next_to_read = catalog_.find(topic_table_name(info.topic))->next_row_id;
      scheduler_.put(std::move(reader));
    }
    output->kind = ast::ObjectKind::kTable;
    output->stream = std::make_shared<const StreamInfo>(std::move(info));
    output->rules.resize(output->fields.size());
    output->query.reset();
    output->warning.clear();
    for (View* other : views_.all()) publish_view(*other);
  });
}

void Database::begin_replacement(Replacement replacement) {
  alter([&] { views_.begin_replacement(std::move(replacement)); });
}

// Neither outcome is logged. Until the checkpoint that follows, a replay comes to the same one in its own
// time.
void Database::settle_replacement() {
  const Replacement* pending = views_.replacement();
  if (pending == nullptr) return;
  const View* failed = pending->failed_view();
  if (failed == nullptr && std::ranges::any_of(pending->views, &View::is_seeding)) return;
  Lock lock = lock_for_publishing();
  Replacement replacement = views_.end_replacement();
  lock.unlock();
  housekeeper_.want_checkpoint();
  if (failed == nullptr) {
    swap_in(std::move(replacement));
    return;
  }
  notify(replacement.relation->name,
         concat("view ", excerpt(replacement.relation->name), " stays as it was, for the new version of ",
                excerpt(failed->output().name), " failed: ", *failed->progress().error));
}

void Database::finish_replacement() {
  if (views_.replacement() == nullptr) return;
  for (const auto& view : views_.replacement()->views)
    drive(*view, [&](Wave&) { return view->catch_up(nullptr); });
  settle_replacement();
}

}  // namespace freshet
