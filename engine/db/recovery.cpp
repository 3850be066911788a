#include "db/recovery.h"

#include "db/statement.h"
#include "db/stored/stored_account.h"
#include "db/stored/stored_catalog.h"
#include "sql/parser.h"
#include "storage/directory.h"
#include "storage/struct_lists.h"
#include "view/stored_job.h"

namespace freshet {
namespace {

// Nothing if it is not a statement that is stored.
std::optional<Status> run_again(std::shared_ptr<Session> session, std::string_view sql,
                                const Environment& environment, uint8_t stored_dialect) {
  Result<ParsedStatement> parsed = parse_statement(sql);
  const std::optional<ast::Dialect> dialect = load_dialect(stored_dialect);
  if (!parsed || !parsed->statement || !is_logged_as_sql(*parsed->statement) || !dialect) return std::nullopt;
  session->set_dialect(*dialect);
  Statement statement(std::move(session), std::string(sql), std::move(*parsed->statement),
                      parsed->parameter_count);
  const auto done = statement.run(environment);
  if (done) return Status();
  const Error& error = done.error();
  return Status(fail(error.code(), "cannot replay ", excerpt(sql), " from the log: ", error.message())
                    .with_hint(error.hint()));
}

// Makes the log's commits again. Views follow them as they did the first time.
class Replay {
 public:
  Replay(const std::shared_ptr<Database>& database, LogReader log)
      : database_(*database),
        session_(std::make_shared<Session>(database)),
        journal_(database->memory(), std::move(log)) {}

  Status run() {
    // Settings are not stored, and must not refuse what they once allowed.
    database_.live_settings().in_memory_max = INT64_MAX;
    bool has_commits = false;
    while (true) {
      TRY_ASSIGN(const stored::Record* record, journal_.next());
      if (record == nullptr) break;
      has_commits = true;
      TRY(take(*record));
    }
    forget_unfinished();
    database_.live_settings() = {};
    return database_.directory()->resume_log(journal_.log().end(), has_commits, database_.now());
  }

 private:
  Status take(const stored::Record& record) {
    if (record.first()) forget_unfinished();
    if (record.commit() == 0 || record.commit() > INT64_MAX || !is_valid_timestamp(record.now()))
      return journal_.damaged();
    if (record.last()) database_.set_last_commit(record.commit() - 1);
    if (record.kind() == stored::RecordKind::Statement && record.first()) return take_statement(record);
    if (record.kind() == stored::RecordKind::Accounts) return take_accounts(record);
    if (record.kind() == stored::RecordKind::Job || record.kind() == stored::RecordKind::JobRemoval)
      return take_job(record);
    const std::shared_ptr<Relation> table = database_.catalog().find(record.text()->string_view());
    if (record.kind() == stored::RecordKind::Clock || record.kind() == stored::RecordKind::Retention)
      return take_tick(record, table.get());
    if (table && table->rollup) return take_buckets(record, *table);
    // A task lets go of the records that a query has given.
    const bool is_trimmed = table && table->stream && record.kind() == stored::RecordKind::Expiry;
    if (!table || (table->kind != ast::ObjectKind::kTable && !is_trimmed) ||
        (!record.first() && edits_.empty() && jobs_.empty()))
      return journal_.damaged();
    if (record.kind() == stored::RecordKind::Rows) return take_rows(record, *table);
    return record.kind() == stored::RecordKind::Expiry && record.first() ? take_expiry(record, *table)
                                                                         : journal_.damaged();
  }

  Status take_statement(const stored::Record& record) {
    const std::string_view user = record.user() != nullptr ? record.user()->string_view() : kAdmin;
    const std::string_view owner = record.owner() != nullptr ? record.owner()->string_view() : "";
    if (!is_valid_utf8(user) || !is_valid_utf8(owner)) return journal_.damaged();
    database_.set_next_owner(owner);
    return run_again(session_, record.text()->string_view(), {record.now(), record.random_state(), user},
                     record.dialect())
        .value_or(journal_.damaged());
  }

  Status take_accounts(const stored::Record& record) {
    std::optional<std::vector<Account>> accounts = load_accounts(record.accounts());
    return accounts && record.first() && record.last() ? database_.store_accounts(std::move(*accounts))
                                                       : journal_.damaged();
  }

  // The view may have finished seeding, which is not logged.
  Status take_tick(const stored::Record& record, const Relation* relation) {
    View* view = relation != nullptr ? database_.views().of(*relation) : nullptr;
    if (view == nullptr || !record.first() || !record.last()) return journal_.damaged();
    if (view->is_seeding()) database_.drive(*view, [&](Wave&) { return view->catch_up(nullptr); });
    return database_.tick_view(
        *view,
        record.kind() == stored::RecordKind::Clock ? Database::Tick::kClock : Database::Tick::kRetention,
        record.now());
  }

  Status take_job(const stored::Record& record) {
    std::optional<Job> job = record.job() != nullptr ? load_job(*record.job()) : std::nullopt;
    if (!job || !edits_.empty() || record.first() != jobs_.empty()) return journal_.damaged();
    if (!record.last()) {
      jobs_.push_back(std::move(*job));
      return {};
    }
    return record.kind() == stored::RecordKind::Job ? database_.store_job(std::move(*job))
                                                    : database_.remove_job(*job);
  }

  Status take_buckets(const stored::Record& record, Relation& view) {
    if (record.expired() == nullptr || !is_aligned(record.expired()) || !record.first() || !record.last())
      return journal_.damaged();
    TimeSet buckets;
    for (const stored::TimeRange* range : *record.expired()) buckets.add({range->first(), range->last()});
    if (record.kind() == stored::RecordKind::Expiry)
      return database_.expire(view, buckets.ranges(), record.now());
    if (record.kind() != stored::RecordKind::Refresh) return journal_.damaged();
    return database_.refresh(*Rollup::of(database_.views().of(view)), buckets, record.now(), nullptr);
  }

  Status take_expiry(const stored::Record& record, Relation& table) {
    if (record.expired() == nullptr || record.expired()->size() == 0 || !is_aligned(record.expired()))
      return journal_.damaged();
    std::vector<TimeRange> ranges;
    for (const stored::TimeRange* range : *record.expired()) {
      if (range->first() > range->last() || !table.time_scale().is_valid(range->last()))
        return journal_.damaged();
      ranges.push_back({range->first(), range->last()});
    }
    return database_.expire(table, ranges, record.now());
  }

  Status take_rows(const stored::Record& record, Relation& table) {
    if (record.next_row_id() < table.next_row_id || record.next_row_id() > INT64_MAX / 2)
      return journal_.damaged();
    if (edits_.empty() || edits_.back().table != &table) {
      if (std::ranges::count(edits_, &table, &TableEdit::table) != 0) return journal_.damaged();
      edits_.push_back({.table = &table});
    }
    TableEdit& edit = edits_.back();
    edit.next_row_id = record.next_row_id();
    TRY(journal_.decode_rows(table.rows.shape()));
    Change change{{}, journal_.added()};
    Chunk old_rows(database_.memory(), table.rows.shape().types);
    TRY_ASSIGN(const bool is_whole,
               record.first() && record.last() ? complete(change, table.rows, old_rows) : false);
    if (is_whole) {
      edit.change = &change;
    } else {
      if (!edit.rows) edit.rows = table.rows;
      TRY(edit.rows->edit(journal_.removed(), change.added));
      if (!record.last()) return {};
    }
    Status committed = database_.commit(edits_, jobs_);
    edits_.clear();
    jobs_.clear();
    return committed;
  }

  // Gives the record's change the whole rows that it removes. False if it replaces others than those.
  Result<bool> complete(Change& change, const RowSet& rows, Chunk& old_rows) {
    const Positions removed = journal_.removed();
    if (removed.rows == 0 && rows.is_extended_by(change)) return true;
    TRY(rows.gather(rows.shape().positions(change.added), old_rows));
    const Positions replaced = rows.shape().positions(old_rows.batch());
    for (size_t row = 0, next = 0; row < replaced.rows; ++row) {
      next = removed.seek(replaced[row], next);
      if (next == removed.rows || removed[next] != replaced[row]) return false;
    }
    old_rows.clear();
    TRY(rows.gather(removed, old_rows));
    change.removed = old_rows.batch();
    return true;
  }

  // A commit that failed, or was cut off, has no last record.
  void forget_unfinished() {
    for (const TableEdit& edit : edits_) edit.table->forget_uncommitted_symbols();
    edits_.clear();
    jobs_.clear();
  }

  Database& database_;
  std::shared_ptr<Session> session_;
  JournalReader journal_;
  // Of the commit under way.
  std::vector<Job> jobs_;
  std::vector<TableEdit> edits_;
};

// Gives the number of the log that follows it.
Result<uint64_t> load_checkpoint(const std::shared_ptr<Database>& database) {
  Directory& directory = *database->directory();
  Buffer<char> bytes(database->memory());
  TRY_ASSIGN(const stored::Manifest* manifest, read_manifest(directory.files(), bytes));
  TRY(directory.adopt(*manifest));
  TRY(load_catalog(*manifest, *database));
  if (const auto* sql = manifest->replacement())
    TRY(run_again(std::make_shared<Session>(database), sql->string_view(), {database->now()},
                  manifest->replacement_dialect())
            .value_or(inconsistent_manifest("a statement is not one")));
  database->set_last_commit(manifest->last_commit());
  return manifest->log_sequence();
}

Status recover(const std::shared_ptr<Database>& database, bool create) {
  Directory& directory = *database->directory();
  TRY(directory.claim(create));
  TRY_ASSIGN(const uint64_t sequence, load_checkpoint(database));
  TRY_ASSIGN(LogReader log,
             LogReader::open(directory.files(), log_name(sequence), sequence, database->memory()));
  return Replay(database, std::move(log)).run();
}

}  // namespace

Result<std::shared_ptr<Database>> open_database(Host host, const DatabaseOptions& options) {
  auto database = std::make_shared<Database>(std::move(host), options);
  if (database->directory() != nullptr) TRY(recover(database, !options.must_exist));
  // The files do not say when each last changed.
  for (const auto& [name, relation] : database->catalog().relations())
    relation->unchanged_since = database->last_commit();
  database->housekeeper().after_recovery();
  return database;
}

}  // namespace freshet
