#include "db/writing/table_writer.h"

#include "base/simd.h"
#include "time/format.h"
#include "view/table_view.h"

namespace freshet {
namespace {

// Buffers that have held more rows are not kept for the next statement.
constexpr size_t kMostIdleRows = 256;

}  // namespace

Result<std::shared_ptr<Relation>> writable_table(const Catalog& catalog, const ast::QualifiedName& name) {
  TRY_ASSIGN(auto table, catalog.get(name));
  if (!table->target.empty()) return catalog.get({.name = {table->target}, .span = name.span});
  if (table->stream && !table->has_role(StreamInfo::Role::kErrors)) {
    return fail(ErrorCode::kInvalid, "cannot modify ", stream_noun(*table->stream), ' ', excerpt(table->name),
                " in this way")
        .at(name.span)
        .with_hint("a stream takes INSERT, and a topic's table INSERT and DELETE");
  }
  if (table->kind == ast::ObjectKind::kTable) return table;
  return fail(ErrorCode::kInvalid, "cannot modify ", kind_name(table->kind), " ", excerpt(table->name))
      .at(name.span);
}

Result<std::shared_ptr<Relation>> insertable_table(const Catalog& catalog, const ast::QualifiedName& name) {
  TRY_ASSIGN(auto relation, catalog.get(name));
  if (!relation->stream || !relation->stream->is_listed()) return writable_table(catalog, name);
  const StreamInfo& info = *relation->stream;
  if (info.read_only || (info.role == StreamInfo::Role::kTable && !info.query_id.empty()))
    return fail(ErrorCode::kInvalid, "Cannot insert values into read-only ", stream_noun(info), ": ",
                relation->name)
        .at(name.span);
  if (relation->kind == ast::ObjectKind::kTable) return relation;
  return catalog.find(helper_name(
      info.role == StreamInfo::Role::kTable ? StreamInfo::Role::kRecords : StreamInfo::Role::kInlet,
      relation->name));
}

Error null_violation(const Relation& table, size_t column) {
  return fail(ErrorCode::kConstraint, "column ", excerpt(table.fields[column].name),
              column == table.time_column && !table.engine
                  ? " is the designated timestamp, and cannot be NULL"
                  : " is NOT NULL, and cannot be NULL");
}

TableWriter::TableWriter(Session& session, Runtime& runtime, std::shared_ptr<Relation> table)
    : session_(session),
      runtime_(runtime),
      table_(std::move(table)),
      defaults_(table_->fields.size()),
      fallbacks_(runtime, *table_),
      omitted_(runtime.memory),
      assigned_(table_->fields.size()),
      triggers_(session, *table_),
      symbols_(*table_),
      held_old_rows_(runtime.memory, table_->rows.shape().types),
      held_values_(runtime.memory, types_of(table_->fields)) {
  if (table_->stream && table_->stream->has_records())
    stamps_ = std::make_unique<RecordStamps>(session, runtime, *table_);
  for (size_t i = 0; i < table_->fields.size(); ++i) {
    const Type& type = table_->fields[i].type;
    if (const auto& value = table_->rules[i].default_value)
      defaults_[i].emplace(Default{{runtime, *value}, {runtime.memory, type}});
  }
}

std::vector<TargetColumn> TableWriter::target_columns() const {
  std::vector<TargetColumn> columns;
  columns.reserve(table_->fields.size());
  for (size_t i = 0; i < table_->fields.size(); ++i) {
    columns.push_back({table_->fields[i].name, table_->fields[i].type, !table_->rules[i].takes_null(),
                       defaults_[i].has_value()});
  }
  return columns;
}

Status TableWriter::begin() {
  if (table_->dropped)
    return fail(ErrorCode::kNotFound, "table does not exist: ", excerpt(table_->name),
                " was dropped or altered");
  if (!placer_ || !std::ranges::equal(placer_->dedup_key(), table_->dedup_keys)) prepare_for_keys();
  if (!merger_ && table_->engine && table_->engine->merges()) {
    TRY_ASSIGN(merger_, RowMerger::make(runtime_, *table_));
  }
  first_live_ = table_->has_row_ttl() ? table_->first_live(session_.database().now()) : INT64_MIN;
  has_changed_ = false;
  staged_ = session_.staged(*table_);
  symbols_.move_to_now();
  triggers_.begin();
  if (stamps_) TRY(stamps_->begin());
  next_id_ = staged_ != nullptr ? staged_->next_row_id : table_->next_row_id;
  if (resolver_) resolver_->start(next_id_);
  rows_ = 0;
  updates_ = false;
  return {};
}

void TableWriter::prepare_for_keys() {
  placer_.emplace(runtime_.memory, table_->rows.shape(), table_->dedup_keys);
  keys_.emplace(runtime_.memory, *table_, session_.access());
  update_checks_ = keys_->affected_by(assigned_);
  updates_keys_ = std::ranges::count(update_checks_, true) != 0;
  insert_checks_ = keys_->declared();
  if (!resolver_) return;
  for (const size_t key : resolver_->arbiters()) insert_checks_[key] = update_checks_[key];
}

Versions TableWriter::versions() {
  size_t count = 0;
  if (draft_) versions_[count++] = &*draft_;
  if (staged_ != nullptr) versions_[count++] = &staged_->rows;
  versions_[count++] = &table_->rows;
  return Versions(versions_).first(count);
}

Result<uint64_t> TableWriter::finish(Status status) {
  if (status) status = complete();

  triggers_.drop_block();
  scattered_.clear();
  change_.reset();
  draft_.reset();
  for (Chunk* held : {&held_old_rows_, &held_values_}) {
    if (held->rows() > kMostIdleRows) held->release();
    if (held->rows() != 0) held->clear();
  }
  held_text_bytes_ = 0;
  staged_ = session_.staged(*table_);
  trim_indexes(*table_, staged_ != nullptr ? &staged_->rows : nullptr);
  if (!status || !has_changed_) symbols_.take_back();
  if (!status) return std::move(status.error());
  return rows_;
}

Status TableWriter::complete() {
  for (const TableView* view : triggers_.stopped()) {
    if (view->report().status == ViewStatus::kError) session_.notify(view->output().warning);
  }
  const bool has_rejects = stamps_ && stamps_->has_rejects();
  if (!triggers_.has_block() && !has_rejects) return complete_rows();
  TRY(triggers_.complete_block());
  const int64_t first_id = staged_ != nullptr ? staged_->next_row_id : table_->next_row_id;
  return session_.atomically([&]() -> Status {
    if (has_rejects) TRY(stamps_->store_rejects());
    TRY(complete_rows());
    if (triggers_.has_block()) triggers_.fire(first_id);
    return {};
  });
}

Status TableWriter::complete_rows() {
  if (!draft_ && (held_old_rows_.rows() != 0 || held_values_.rows() != 0))
    TRY(write(held_old_rows_.batch(), held_values_.batch(), true));
  if (!scattered_.empty()) {
    TRY(scattered_.drain(
        [&](const Batch& rows) { return updates_ ? make({{}, rows}, false) : write_placed(rows, false); }));
  }
  if (!has_changed_) return {};
  if (draft_ && updates_ && updates_keys_) TRY(check_draft());
  TableEdit edit{table_.get(), change_ ? &*change_ : nullptr, std::move(draft_), rows_, next_id_};
  if (Transaction* transaction = session_.transaction(); transaction != nullptr && table_->listed)
    return transaction->stage(table_, std::move(edit), symbols_);
  return session_.database().commit({&edit, 1});
}

// Keys need only be unique at the end of an UPDATE.
Status TableWriter::check_draft() {
  const Delta delta{nullptr, base()};
  for (ChangeFeed feed(delta, *draft_);;) {
    TRY_ASSIGN(const Change* change, feed.next());
    if (change == nullptr) return {};
    TRY(keys_->check(versions(), {{}, change->added}, update_checks_));
  }
}

Status check_rules(const Relation& table, const Batch& values) {
  for (size_t i = 0; i < table.fields.size(); ++i) {
    if (table.rules[i].not_null && has_null(values.columns[i], values.rows)) return null_violation(table, i);
  }
  if (!table.time_column || values.rows == 0) return {};
  const TimeScale scale = table.time_scale();
  const std::span ticks(values.columns[*table.time_column].values<int64_t>(), values.rows);
  if (const auto [least, greatest] = scale.least_and_greatest(); all_within(ticks, least, greatest))
    return {};
  const int64_t tick = *std::ranges::find_if(ticks, [&](int64_t other) { return !scale.is_valid(other); });
  if (scale.is_integer())
    return fail(ErrorCode::kOverflow, "an integer time must be less than 2^62 from 0, and ", tick, " is not");
  if (!scale.is_nanos()) return timestamp_out_of_range();
  return fail(ErrorCode::kOverflow, "a designated TIMESTAMP_NS must be in the years 1970 to 2261, not on ",
              format_date(floor_div(scale.micros_at(tick), kMicrosPerDay)));
}

Status TableWriter::insert(const Batch& given, bool alone) {
  if (given.rows == 0) return {};
  TRY_ASSIGN(const Batch values, stamps_ ? stamps_->stamp(given) : fallbacks_.fill(given));
  if (values.rows == 0) return {};
  TRY(check_rules(*table_, values));
  TRY(triggers_.collect(values));
  return alone && values.rows <= kLargestWrite ? write_inserted(values, true) : take({}, values);
}

Status TableWriter::insert(const TargetBatch& values, bool alone) {
  if (values.batch.rows == 0) return {};
  vectors_.assign(values.batch.columns.begin(), values.batch.columns.end());
  for (size_t i = 0; i < vectors_.size(); ++i) {
    if (values.omitted[i] == nullptr || !defaults_[i]) continue;
    TRY_ASSIGN(vectors_[i], with_defaults(i, values));
  }
  return insert(Batch{vectors_, values.batch.rows}, alone);
}

Result<Vector> TableWriter::default_values(size_t column, size_t rows) {
  TRY_ASSIGN(const Batch values, defaults_[column]->values.evaluate({{}, rows}));
  return values.columns[0];
}

Result<Vector> TableWriter::with_defaults(size_t column, const TargetBatch& values) {
  const uint8_t* omitted = values.omitted[column];
  TRY_ALLOC(select_where(values.batch.rows, omitted_, [omitted](size_t row) { return omitted[row] != 0; }));
  Column& filled = defaults_[column]->filled;
  TRY_ASSIGN(const Vector defaults, default_values(column, omitted_.size()));
  TRY_ASSIGN(Converter converter, Converter::bind(filled.memory(), *defaults.type, filled.type()));
  TRY_ASSIGN(const Vector converted, converter.convert(defaults, omitted_.size()));
  filled.clear();
  TRY_ALLOC(filled.append(values.batch.columns[column], values.batch.rows) &&
            filled.scatter(converted, omitted_));
  return filled.vector();
}

Status TableWriter::update(const Batch& old_rows, const Batch& values) {
  TRY(check_rules(*table_, values));
  updates_ = true;
  return take(old_rows, values);
}

Status TableWriter::remove(const Batch& old_rows) { return take(old_rows, {}); }

Status TableWriter::take(const Batch& old_rows, const Batch& values) {
  if (draft_) return write(old_rows, values, false);
  const size_t held = std::max(held_old_rows_.rows(), held_values_.rows());
  held_text_bytes_ += text_bytes(old_rows, 0, old_rows.rows) + text_bytes(values, 0, values.rows);
  if (held + std::max(old_rows.rows, values.rows) < kBatchRows && held_text_bytes_ < kSegmentTextBytes) {
    TRY_ALLOC((old_rows.rows == 0 || held_old_rows_.append(old_rows)) &&
              (values.rows == 0 || held_values_.append(values)));
    return {};
  }
  draft_ = base();
  if (held != 0) TRY(write(held_old_rows_.batch(), held_values_.batch(), false));
  return write(old_rows, values, false);
}

Status TableWriter::write(const Batch& old_rows, const Batch& values, bool alone) {
  if (old_rows.rows == 0) return write_inserted(values, alone);
  rows_ += old_rows.rows;
  if (values.rows != 0) return write_updated(old_rows, values, alone);
  TRY(observe(old_rows));
  return make({old_rows, {}}, alone);
}

Status TableWriter::write_inserted(const Batch& values, bool alone) {
  TRY_ASSIGN(const Batch given, placer_->number(values, next_id_));
  if (resolver_) return write_resolved(given, alone);
  rows_ += given.rows;
  TRY_ASSIGN(const Batch rows, table_->engine ? rows_to_store(given) : given);
  if (rows.rows == 0) return {};
  if (merger_) return write_merged(rows, alone);
  if (!alone && (!scattered_.empty() || SortedRuns::is_scattered(*draft_, rows)))
    return scattered_.add(*draft_, rows);
  return write_placed(rows, alone);
}

// The Null engine stores none, and no engine those that are past its TTL, which come first.
Result<Batch> TableWriter::rows_to_store(const Batch& rows) {
  const size_t lost = table_->engine->kind == TableEngine::Kind::kNull
                          ? rows.rows
                          : base().shape().positions(rows).count_before(start_of(first_live_));
  TRY(observe({rows.columns, lost}));
  return slice(rows, lost, rows.rows - lost, stored_vectors_);
}

Status TableWriter::write_merged(const Batch& rows, bool alone) {
  TRY(observe(rows));
  Result<Change> change = merger_->merge(versions(), rows, first_live_);
  if (!change) {
    if (change.error().code() != ErrorCode::kOverflow) return std::move(change.error());
    return std::move(change.error()).within(concat("merging the rows of ", excerpt(table_->name)));
  }
  if (change->removed.rows == 0 && change->added.rows == 0) return {};
  TRY_ASSIGN(change->added, placer_->in_order(change->added));
  return make(*change, alone);
}

Status TableWriter::write_placed(const Batch& rows, bool alone) {
  TRY_ASSIGN(const Change change, placer_->insert(alone ? base() : *draft_, rows));
  if (!table_->keys.empty()) TRY(keys_->check(versions(), change, insert_checks_));
  TRY(observe(change.added));
  return make(change, alone);
}

// Conflicts are settled in order of arrival, so such rows cannot wait to be sorted.
Status TableWriter::write_resolved(const Batch& rows, bool alone) {
  TRY_ASSIGN(ConflictResolver::Outcome outcome, resolver_->resolve(*keys_, versions(), rows, alone));
  if (outcome.rows == 0) return {};
  rows_ += outcome.rows;
  Change& change = outcome.change;
  TRY(check_rules(*table_, {change.added.columns.first(table_->fields.size()), change.added.rows}));
  TRY_ASSIGN(change.added, placer_->in_order(change.added));
  TRY(keys_->check(versions(), change, insert_checks_));
  TRY(observe(change.added));
  return make(change, alone);
}

Status TableWriter::write_updated(const Batch& old_rows, const Batch& values, bool alone) {
  const int64_t first_new_id = next_id_;
  TRY_ASSIGN(Change change, placer_->update(old_rows, values, next_id_));
  if (next_id_ != first_new_id && !triggers_.stopped().empty()) {
    return fail(ErrorCode::kInvalid, "cannot change the time of a row while view ",
                excerpt(triggers_.stopped()[0]->output().name),
                " has stopped, as it would count as a new one")
        .with_hint("resume the view first, or delete the row and insert another");
  }
  if (alone && updates_keys_) TRY(keys_->check(versions(), change, update_checks_));
  TRY(observe(change.added));
  if (merger_) {
    TRY_ASSIGN(change.added, merger_->without_zero_rows(change.added));
  }
  if (alone || next_id_ == first_new_id || change.added.rows == 0 ||
      !SortedRuns::is_scattered(*draft_, change.added))
    return make(change, alone);
  TRY(draft_->apply({change.removed, {}}));
  return scattered_.add(*draft_, change.added);
}

Status TableWriter::make(const Change& change, bool alone) {
  if (!table_->keys.empty() && (!updates_ || updates_keys_)) TRY(keys_->file(change.added));
  if (merger_) TRY(merger_->file(change.added));
  has_changed_ = true;
  if (!alone) return draft_->apply(change);
  change_ = change;
  return {};
}

}  // namespace freshet
