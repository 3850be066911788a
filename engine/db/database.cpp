#include "db/database.h"

#include "db/continuous/timescale_catalog.h"
#include "db/statements/procedure.h"
#include "db/stored/stored_catalog.h"
#include "db/streams/stream_statements.h"
#include "db/system/information_schema.h"
#include "db/system/postgres_catalog.h"
#include "db/system/system_tables.h"
#include "db/table_views/refresh_job.h"
#include "storage/directory.h"
#include "time/format.h"
#include "view/stored_job.h"
#include "view/table_view.h"

namespace freshet {
namespace {

// A commit of more goes straight into segments, rather than through the log.
constexpr uint64_t kMostLoggedBytes = kMostRecordRows * sizeof(int64_t);
constexpr size_t kMostWaitingNotices = 100;

// With files, the rest stays free for rows on their way to disk, so that a view cannot block ingestion.
size_t share_of_views(size_t limit, bool has_files) {
  return has_files && limit != Memory::kUnlimited ? limit / 3 * 2 : limit;
}

void commit_symbols(const Relation& table) {
  for (const Field& field : table.fields) {
    if (field.type.id() == TypeId::kSymbol) field.type.dictionary().commit();
  }
}

}  // namespace

Database::Database(Host host, const DatabaseOptions& options)
    : host_(std::move(host)),
      memory_(host_.allocator ? *host_.allocator : default_allocator(), options.memory_limit),
      view_memory_(memory_, share_of_views(options.memory_limit, host_.directory != nullptr)),
      store_(memory_, host_.directory.get(), host_.executor.get()),
      zones_(host_.zones.get()),
      manual_time_(options.manual_time),
      housekeeper_(*this) {
  if (host_.directory) directory_ = std::make_unique<Directory>(*host_.directory, store_, options.durability);
  for (SystemTable& table : system_tables(*this)) catalog_.add_system_table(std::move(table));
  for (SystemTable& table : information_schema(catalog_)) catalog_.add_system_table(std::move(table));
  for (SystemTable& table : stream_tables(*this)) catalog_.add_system_table(std::move(table));
  if (host_.directory) scratch_.emplace(*host_.directory);
  catalog_.add_system_table(query_log_.table());
  catalog_.add_system_table(view_refreshes_table(*this));
  add_timescale_catalog(catalog_, *this);
  add_postgres_catalog(catalog_, *this);
  add_procedure_names(catalog_);
  catalog_.splitter = options.splitter;
}

Database::~Database() { housekeeper_.before_close(); }

int64_t Database::now() const {
  return std::clamp(host_.clock ? host_.clock->now() : manual_time_.load(), kMinTimestamp, kMaxTimestamp);
}

uint64_t Database::random_seed() {
  return hash_word(hash_word(0, static_cast<uint64_t>(now())), ++seeds_given_);
}

Error Database::blame(Error error, std::string_view noun, std::string_view name) const {
  if (error.code() != ErrorCode::kMemory || !error.hint().empty()) return error;
  return std::move(error)
      .within(concat(noun, ' ', excerpt(name)))
      .with_hint(memory_.limit() == Memory::kUnlimited
                     ? "the system has no more to give"
                     : concat("the memory limit is ", memory_.limit(), " bytes"));
}

Status Database::set_clock(int64_t time) {
  if (host_.clock) {
    return fail(ErrorCode::kInvalid, "only a manual clock can be set")
        .with_hint("open the database with one, as --now does");
  }
  if (time < manual_time_) {
    return fail(ErrorCode::kInvalid, "the clock cannot go back from ", format_timestamp(manual_time_));
  }
  manual_time_ = time;
  return {};
}

bool Database::is_recovering() const { return directory_ && !directory_->is_open(); }

void Database::notify(std::string_view relation, std::string text) {
  Notice notice{std::string(relation), std::move(text)};
  if (is_recovering() || std::ranges::count(notices_, notice) != 0) return;
  // Those that nobody may take must not keep others out.
  if (notices_.size() == kMostWaitingNotices) notices_.erase(notices_.begin());
  notices_.push_back(std::move(notice));
}

Status Database::share_sync(Lock& lock) {
  if (!directory_ || !directory_->is_open() || directory_->durability().sync != SyncMode::kShared) return {};
  const std::shared_ptr<LogFile> file = directory_->log().file();
  // After a failure, the log may lack commits that still show.
  if (const uint64_t size = file->size(); file->failure() == nullptr) {
    lock.unlock();
    if (file->sync_through(size)) return {};
    lock.lock();
  }
  return directory_->sync(now());
}

template <class Write>
Status Database::write_to_log(const Write& write) {
  if (!directory_ || !directory_->is_open()) return {};
  Status status = directory_->commit(now(), write);
  // The disk may be full.
  if (!status) directory_->remove_old_log();
  return status;
}

// For a commit that may give space back, which a full disk must not refuse.
template <class Write>
Status Database::write_to_log_with_reserve(const Write& write) {
  Status status = write_to_log(write);
  const bool retries = !status && status.error().code() == ErrorCode::kIo && directory_->usable() &&
                       directory_->release_reserve();
  return retries ? write_to_log(write) : status;
}

Status Database::log(std::string_view sql, const Environment& environment, ast::Dialect dialect) {
  return write_to_log_with_reserve([&](JournalWriter& journal) {
    const auto unless_admin = [](std::string_view name) { return name == kAdmin ? "" : name; };
    return journal.write_statement(
        last_commit_ + 1, {sql, environment.now, environment.random_state, static_cast<uint8_t>(dialect),
                           unless_admin(environment.user), unless_admin(next_owner_)});
  });
}

Status Database::log_ranges(stored::RecordKind kind, const Relation& relation,
                            std::span<const TimeRange> ranges, int64_t time) {
  return write_to_log_with_reserve([&](JournalWriter& journal) {
    return journal.write_ranges(kind, last_commit_ + 1, relation.name, ranges, time);
  });
}

Status Database::log_job(stored::RecordKind kind, const Job& job) {
  return write_to_log_with_reserve([&](JournalWriter& journal) {
    return journal.write_job(kind, {last_commit_ + 1}, [&](auto& builder) { return save_job(builder, job); });
  });
}

// A view whose state is too large to write out stops, as it would otherwise block every checkpoint.
Status Database::save_view_states() {
  for (const auto& view : views_.listed()) {
    Status saved = view->dataflow() != nullptr ? view->dataflow()->save(*store_.files()) : Status();
    if (saved) continue;
    if (saved.error().code() != ErrorCode::kMemory) return saved;
    drive(*view, [&](Wave&) { return saved; });
  }
  return {};
}

// `staged` and `jobs` are as the next commit leaves them, which this makes durable.
Status Database::checkpoint(std::span<const Relation> staged, std::span<const Job> jobs) {
  TRY(store_manifest(staged, jobs));
  directory_->remove_old_log();
  return {};
}

Status Database::store_manifest(std::span<const Relation> staged, std::span<const Job> jobs) {
  TRY(directory_->usable());
  TRY(save_view_states());
  Status status = directory_->checkpoint(
      last_commit_ + (staged.empty() ? 0 : 1),
      [&](ManifestWriter& writer) { return save_catalog(writer, *this, staged, jobs); });
  if (!status) {
    // Pages may hold symbols that are about to be taken back.
    if (!staged.empty()) directory_->dictionaries().clear();
    return status;
  }
  housekeeper_.after_checkpoint();
  return {};
}

bool Database::is_bulk(std::span<const TableEdit> edits) const {
  if (!directory_ || !directory_->is_open()) return false;
  uint64_t values = 0;
  for (const TableEdit& edit : edits) values += edit.rows_written * edit.table->rows.shape().types.size();
  return values * sizeof(int64_t) > std::min(kMostLoggedBytes, directory_->durability().checkpoint_bytes);
}

Status Database::commit(std::span<TableEdit> edits, std::span<const Job> jobs) {
  for (TableEdit& edit : edits) {
    edit.table->note_greatest_time();
    if (edit.change == nullptr) continue;
    const Relation& table = *edit.table;
    edit.rows_written = std::max<uint64_t>(edit.rows_written, edit.change->removed.rows);
    if (edits.size() == 1 && jobs.empty() && table.listed && can_commit_in_place(edit) && !is_bulk(edits))
      return commit_in_place(edit);
    TRY(edit.rows.emplace(table.rows).apply(*edit.change));
  }
  if (Relation& table = *edits[0].table; !table.listed) {
    table.rows = std::move(*edits[0].rows);
    table.next_row_id = edits[0].next_row_id;
    return {};
  }
  TRY(is_bulk(edits) ? store_in_checkpoint(edits, jobs) : store_rows(edits, jobs));
  // Views work on private versions, so readers wait only for the swap.
  for (const TableEdit& edit : edits) wave_.add({edit.table, &*edit.rows, {edit.change, edit.table->rows}});
  views_.propagate(wave_);
  Lock lock = lock_for_publishing();
  for (TableEdit& edit : edits) std::swap(edit.table->rows, *edit.rows);
  for (const Job& job : jobs) put_job(job);
  publish_commit(edits);
  lock.unlock();
  end_wave();
  return {};
}

bool Database::can_commit_in_place(const TableEdit& edit) const {
  const bool only_appends = edit.table->rows.is_extended_by(*edit.change);
  return std::ranges::none_of(views_.downstream(*edit.table), [&](const View* view) {
    return view->needs_private_commit(*edit.table, only_appends);
  });
}

// The usual commit.
Status Database::commit_in_place(const TableEdit& edit) {
  Relation& table = *edit.table;
  const Delta delta{edit.change, {}};
  TRY(write_to_log([&](JournalWriter& journal) {
    return journal.write_rows({last_commit_ + 1}, table.name, delta, table.rows, edit.next_row_id);
  }));
  store_.spill();
  Lock lock = lock_for_publishing();
  if (Status applied = table.rows.apply(*edit.change); !applied) {
    if (directory_ && directory_->is_open()) directory_->take_back();
    return applied;
  }
  wave_.in_place = true;
  wave_.add({&table, &table.rows, delta});
  views_.propagate(wave_);
  publish_commit({&edit, 1});
  lock.unlock();
  end_wave();
  housekeeper_.note_freed(edit.change->removed.rows -
                          std::min(edit.change->removed.rows, edit.change->added.rows));
  return {};
}

Status Database::store_rows(std::span<const TableEdit> edits, std::span<const Job> jobs) {
  TRY(write_to_log([&](JournalWriter& journal) -> Status {
    for (const Job& job : jobs) {
      TRY(journal.write_job(stored::RecordKind::Job, {last_commit_ + 1, &job == &jobs.front(), false},
                            [&](auto& builder) { return save_job(builder, job); }));
    }
    for (const TableEdit& edit : edits) {
      TRY(journal.write_rows(
          {last_commit_ + 1, jobs.empty() && &edit == &edits.front(), &edit == &edits.back()},
          edit.table->name, {edit.change, edit.table->rows}, *edit.rows, edit.next_row_id));
    }
    return {};
  }));
  for (const TableEdit& edit : edits) {
    const uint64_t before = edit.table->rows.rows();
    housekeeper_.note_freed(before - std::min(before, edit.rows->rows()));
  }
  return {};
}

Status Database::store_in_checkpoint(std::span<const TableEdit> edits, std::span<const Job> jobs) {
  std::vector<Relation> staged;
  for (const TableEdit& edit : edits) {
    Relation& table = staged.emplace_back(*edit.table);
    table.rows = *edit.rows;
    table.next_row_id = edit.next_row_id;
    ++table.commits;
  }
  TRY(checkpoint(staged, jobs));
  for (const TableEdit& edit : edits) {
    if (edit.table->followers != 0) housekeeper_.want_checkpoint();
  }
  return {};
}

void Database::publish_commit(std::span<const TableEdit> edits) {
  ++last_commit_;
  for (const TableEdit& edit : edits) {
    commit_symbols(*edit.table);
    edit.table->next_row_id = edit.next_row_id;
  }
  publish_wave();
}

Status Database::expire(Relation& table, std::span<const TimeRange> ranges, int64_t time) {
  const bool retracts = views_.replaces(table);
  for (View* view : retracts ? std::span<View* const>() : views_.all()) {
    if (Status prepared = view->prepare_expiry(table, ranges, time); !prepared)
      return std::move(prepared.error())
          .within(concat("the rows of ", excerpt(table.name), " stay, as view ", excerpt(view->output().name),
                         " cannot keep what they give"));
  }
  if (Rollup* rollup = Rollup::of(views_.of(table))) return expire_buckets(*rollup, ranges, time);
  table.note_greatest_time();
  RowSet rest = table.rows;
  for (const TimeRange& range : ranges) {
    TRY_ASSIGN(rest, rest.without(range));
  }
  TRY_ASSIGN(Expired expired, table.followers == 0 ? Expired{} : Expired::of(table.rows, rest, ranges, time));
  TRY(log_ranges(stored::RecordKind::Expiry, table, ranges, time));
  housekeeper_.note_freed(table.rows.rows() - rest.rows());
  wave_.add(
      {&table, &rest, {nullptr, table.rows}, retracts ? std::nullopt : std::optional(std::move(expired))});
  views_.propagate(wave_);
  Lock lock = lock_for_publishing();
  table.rows = rest;
  ++last_commit_;
  publish_wave();
  lock.unlock();
  end_wave();
  return {};
}

Status Database::tick_view(View& view, Tick kind, int64_t time) {
  TRY(write_to_log_with_reserve([&](JournalWriter& journal) {
    return journal.write_view_tick(
        kind == Tick::kClock ? stored::RecordKind::Clock : stored::RecordKind::Retention, last_commit_ + 1,
        view.output().name, time);
  }));
  const uint64_t rows = view.output().rows.rows();
  commit(view, [&](Wave& wave) {
    return kind == Tick::kClock ? view.move_clock(time, wave) : view.apply_retention(time, wave);
  });
  if (kind == Tick::kRetention) housekeeper_.note_freed(rows - view.output().rows.rows());
  return {};
}

Status Database::add_filled(std::shared_ptr<Relation> table) {
  if (directory_) {
    const Account owner = accounts_.copy_of(next_owner_);
    redefine([&] { give_to_owner(*table); });
    if (Status stored = checkpoint({table.get(), 1}); !stored) {
      redefine([&] { accounts_.put(owner); });
      return stored;
    }
  }
  add(std::move(table));
  return {};
}

void Database::add(std::shared_ptr<Relation> relation) {
  if (relation->kind == ast::ObjectKind::kTable) commit_symbols(*relation);
  relation->unchanged_since = last_commit_ + 1;
  alter([&] {
    give_to_owner(*relation);
    catalog_.add(std::move(relation));
  });
}

void Database::drop(Relation& relation) {
  for (View* view : views_.over(relation))
    drive(*view, [](Wave&) -> Status { return fail(ErrorCode::kNotFound, "base table drop"); });
  alter([&] {
    if (relation.hypertable) scheduler_.remove_jobs_of(*relation.hypertable);
    if (const Job* job = scheduler_.find_for_view(relation.name)) scheduler_.remove(job->id);
    const TableView* view = TableView::of(views_.of(relation));
    const std::shared_ptr<Relation> own_table =
        view != nullptr && view->clauses().has_own_table ? catalog_.find(relation.target) : nullptr;
    if (own_table) remove(*own_table);
    accounts_.move_grants({fold_name(relation.name)}, std::nullopt);
    remove(relation);
  });
}

void Database::replace(Relation& table, std::shared_ptr<Relation> altered, std::span<const size_t> sources,
                       const std::function<void(View&)>& adapt) {
  altered->unchanged_since = last_commit_ + 1;
  // Subscriptions do not move over, but start afresh.
  altered->followers = views_.over(table).size();
  alter([&] {
    for (View* view : views_.over(table)) adapt(*view);
    carry_grants(table, *altered, sources);
    remove(table);
    catalog_.add(std::move(altered));
  });
}

void Database::alter(const std::function<void()>& change) {
  Lock lock = lock_for_publishing();
  change();
  catalog_.touch();
  ++last_commit_;
  lock.unlock();
  feeds_.after_alter();
}

void Database::alter(Relation& relation, const std::function<void()>& change) {
  alter([&] {
    change();
    catalog_.touch(relation);
  });
}

void Database::redefine(const std::function<void()>& change) {
  const Lock lock = lock_for_publishing();
  change();
  catalog_.touch();
}

// Prepared statements may hold on to the relation, but must not hold on to its rows.
void Database::remove(Relation& relation) {
  housekeeper_.note_freed(relation.rows.rows());
  relation.dropped = true;
  for (UniqueKey& key : relation.keys) key.index.reset();
  if (relation.engine) relation.engine->index.reset();
  relation.rows = relation.rows.emptied();
  relation.rollup_state.reset();
  views_.remove(relation);
  catalog_.remove(relation.name);
}

}  // namespace freshet
