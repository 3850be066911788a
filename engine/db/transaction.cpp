#include "db/transaction.h"

#include "column/dictionary.h"
#include "db/writing/table_keys.h"

namespace freshet {
namespace {

Error overtaken(const Relation& relation, std::string_view since) {
  return fail(ErrorCode::kBusy, "could not serialize access: ", kind_name(relation.kind), ' ',
              excerpt(relation.name), " has changed since ", since)
      .with_hint("roll back, and try again; BEGIN IMMEDIATE keeps other writers out from the start");
}

}  // namespace

SymbolMark::SymbolMark(const Relation& table) {
  for (const Field& field : table.fields) {
    if (field.type.id() == TypeId::kSymbol) sizes_.emplace_back(&field.type.dictionary(), 0);
  }
}

void SymbolMark::move_to_now() {
  for (auto& [dictionary, size] : sizes_) size = dictionary->size();
}

void SymbolMark::take_back() const {
  for (const auto& [dictionary, size] : sizes_) dictionary->truncate(size);
}

Result<uint64_t> Transaction::start_reading(std::span<const std::shared_ptr<Relation>> relations) {
  if (is_writer_ || (!snapshot_ && (reads_last_commit_ || relations.empty()))) return database_.last_commit();
  if (!snapshot_) {
    snapshot_.emplace(Snapshot{database_.last_commit()});
    for (const auto& [name, relation] : database_.catalog().relations())
      snapshot_->relations.emplace(relation.get(), Seen{relation, relation->rows, relation->rollup_state});
  }
  for (const auto& relation : relations) {
    const auto seen = snapshot_->relations.find(relation.get());
    if (seen == snapshot_->relations.end()) return overtaken(*relation, "this transaction's first query");
    seen->second.was_read = true;
  }
  return snapshot_->commit;
}

const Transaction::Seen* Transaction::seen(const Relation& relation) const {
  if (is_writer_ || !snapshot_) return nullptr;
  const auto found = snapshot_->relations.find(&relation);
  return found == snapshot_->relations.end() ? nullptr : &found->second;
}

const RowSet& Transaction::rows_of(const Relation& relation) const {
  const StagedTable* staged = find(relation);
  return staged != nullptr ? staged->rows : committed_rows_of(relation);
}

const RowSet& Transaction::committed_rows_of(const Relation& relation) const {
  const Seen* then = seen(relation);
  return then != nullptr ? then->rows : relation.rows;
}

std::shared_ptr<const RollupState> Transaction::rollup_state_of(const Relation& relation) const {
  const Seen* then = seen(relation);
  return then != nullptr ? then->rollup_state : relation.rollup_state;
}

bool Transaction::is_indexed(const Relation& relation) const {
  return is_writer_ || rows_of(relation).is_same_version(relation.rows);
}

const Relation* Transaction::staged_source_of(const Relation& view) const {
  const View* reader = staged_.empty() ? nullptr : database_.views().of(view);
  if (reader == nullptr) return nullptr;
  const std::set<const View*> readers = database_.views().with_upstream(*reader);
  for (const StagedTable& staged : staged_) {
    if (std::ranges::any_of(readers, [&](const View* other) { return other->reads(*staged.table); }))
      return staged.table.get();
  }
  return nullptr;
}

Status Transaction::check_reads_are_current() const {
  if (!snapshot_) return {};
  for (const auto& [relation, seen] : snapshot_->relations) {
    if (seen.was_read && (relation->dropped || !seen.rows.is_same_version(relation->rows)))
      return overtaken(*relation, "this transaction read it");
  }
  return {};
}

const StagedTable* Transaction::find(const Relation& table) const {
  const auto found =
      std::ranges::find_if(staged_, [&](const StagedTable& staged) { return staged.table.get() == &table; });
  return found == staged_.end() ? nullptr : &*found;
}

Status Transaction::stage(const std::shared_ptr<Relation>& table, TableEdit edit, const SymbolMark& symbols) {
  auto staged = std::ranges::find(staged_, table, &StagedTable::table);
  if (staged == staged_.end()) {
    if (edit.change != nullptr) TRY(edit.rows.emplace(table->rows).apply(*edit.change));
    staged = staged_.insert(staged, {table, std::move(*edit.rows), 0, 0, symbols});
    table->staged = true;
  } else if (edit.change != nullptr) {
    TRY(staged->rows.apply(*edit.change));
  } else {
    staged->rows = std::move(*edit.rows);
  }
  staged->next_row_id = edit.next_row_id;
  staged->rows_written += edit.rows_written;
  return {};
}

void Transaction::stage(Job job) {
  std::erase_if(jobs_, [&](const Job& other) { return other.id == job.id; });
  jobs_.push_back(std::move(job));
}

const Job* Transaction::staged_job(int32_t id) const {
  const auto found = std::ranges::find(jobs_, id, &Job::id);
  return found == jobs_.end() ? nullptr : &*found;
}

void Transaction::restage(const Relation& table, RowSet rows) {
  std::ranges::find(staged_, &table, [](const StagedTable& staged) { return staged.table.get(); })->rows =
      std::move(rows);
}

Status Transaction::commit() {
  std::vector<TableEdit> edits;
  edits.reserve(staged_.size());
  for (const StagedTable& staged : staged_)
    edits.push_back({staged.table.get(), nullptr, staged.rows, staged.rows_written, staged.next_row_id});
  if (!edits.empty()) TRY(database_.commit(edits, jobs_));
  for (const Job& job : std::span(jobs_).first(edits.empty() ? jobs_.size() : 0))
    TRY(database_.store_job(job));
  unstage();
  return {};
}

void Transaction::roll_back() {
  for (const StagedTable& staged : staged_) {
    if (lease_.use_count() == 1) staged.symbols.take_back();
    trim_indexes(*staged.table);
  }
  unstage();
}

Status Transaction::add_savepoint(std::string name) {
  constexpr size_t kMostSavepoints = 10'000;
  if (savepoints_.size() == kMostSavepoints)
    return fail(ErrorCode::kUnsupported, "a transaction can hold at most ", kMostSavepoints, " savepoints")
        .with_hint("RELEASE those that are done with");
  savepoints_.push_back({std::move(name), staged_, jobs_});
  return {};
}

Status Transaction::return_to(const ast::Name& savepoint, bool undoes) {
  size_t kept = savepoints_.size();
  while (kept != 0 && !same_name(savepoints_[kept - 1].name, savepoint.text)) --kept;
  if (kept == 0)
    return fail(ErrorCode::kNotFound, "savepoint ", excerpt(savepoint.text), " does not exist")
        .at(savepoint.span);
  savepoints_.resize(undoes ? kept : kept - 1);
  if (!undoes) return {};
  // Tables are only ever added to the end of the list.
  const Savepoint& then = savepoints_.back();
  for (size_t i = 0; i < staged_.size(); ++i) {
    Relation& table = *staged_[i].table;
    if (i >= then.staged.size()) {
      if (lease_.use_count() == 1) staged_[i].symbols.take_back();
      table.staged = false;
    } else if (!staged_[i].rows.is_same_version(then.staged[i].rows)) {
      // Later writes may have cleared out entries that only the savepoint's rows need.
      drop_indexes(table);
    }
  }
  staged_ = then.staged;
  jobs_ = then.jobs;
  return {};
}

void Transaction::unstage() {
  for (const StagedTable& staged : staged_) staged.table->staged = false;
  staged_.clear();
  jobs_.clear();
  savepoints_.clear();
}

}  // namespace freshet
