#include "task/showcase.h"

#include "db/access/authorization.h"
#include "db/tables/table_definition.h"
#include "db/writing/table_writer.h"
#include "exec/row_filter.h"
#include "task/reshaper.h"

namespace freshet {
namespace {

// The StreamInfo::subject of the tables that are ours to empty.
constexpr std::string_view kShownMark = "(task)";
constexpr int64_t kPastShownIds = int64_t{1} << 61;

bool is_shown(const Relation& relation) {
  if (relation.stream) return relation.has_role(StreamInfo::Role::kTable);
  return relation.kind != ast::ObjectKind::kView && relation.target.empty() && !is_inner_table(relation);
}

// Like the table of a query that has been terminated, which ends with ROWTIME and takes no writes.
std::shared_ptr<Relation> shown_table(ColumnStore& store, const Relation& relation) {
  std::vector<Field> fields;
  for (const auto& [name, type] : relation.shown_fields()) fields.push_back({name, value_type(type)});
  StreamInfo info = relation.stream ? *relation.stream
                                    : StreamInfo{.role = StreamInfo::Role::kTable,
                                                 .topic = relation.name,
                                                 .value_format = {RecordFormat::kJson, true},
                                                 .visible = fields.size()};
  if (!relation.stream)
    fields.push_back({std::string(relation.find_column(kRowTime) ? ".time" : kRowTime), TypeId::kInt64});
  info.read_only = true;
  info.query_id.clear();
  info.subject = kShownMark;
  auto table =
      make_table(store, relation.name, std::move(fields), relation.time_column, ast::PartitionUnit::kNone);
  table->stream = std::make_shared<const StreamInfo>(std::move(info));
  table->next_row_id = kPastShownIds;
  return table;
}

Result<std::shared_ptr<Relation>> find_shown(Database& database, const Relation& relation) {
  auto table = database.catalog().find(relation.name);
  if (!table)
    return fail(ErrorCode::kNotFound, "the pipeline's table ", excerpt(relation.name), " was dropped");
  const auto wanted = shown_table(database.store(), relation);
  if (table->stream && table->stream->subject == kShownMark && table->fields == wanted->fields &&
      table->time_column == wanted->time_column)
    return table;
  return fail(ErrorCode::kExists, "the database has a table or a view ", excerpt(relation.name),
              " that is not this pipeline's")
      .with_hint("drop it, or use another database");
}

Status add_missing_tables(const Catalog& script, Database& database) {
  const auto add = [&](std::shared_ptr<Relation> table) {
    return database.catalog().find(table->name) ? Status() : database.add_filled(std::move(table));
  };
  TRY(add(make_error_table(database.store())));
  for (const auto& [name, relation] : script.relations()) {
    if (!is_shown(*relation)) continue;
    auto table = shown_table(database.store(), *relation);
    TRY(add(make_topic_table(database.store(), table->stream->topic, 0)));
    TRY(add(std::move(table)));
  }
  return {};
}

Result<RowSet> without_partition(const RowSet& all, uint32_t partition) {
  RowSet rest = all;
  SegmentReader reader;
  Buffer<uint32_t> chosen(all.memory());
  Chunk picked(all.memory(), all.shape().types);
  for (const Ref<Segment>& segment : all.segments()) {
    TRY_ASSIGN(const Batch rows, reader.read(*segment));
    const auto* ids = rows.columns.back().values<int64_t>();
    TRY_ALLOC(select_where(rows.rows, chosen, [&](size_t row) {
      return ids[row] % (int64_t{1} << Topology::kPartitionBits) == partition;
    }));
    if (chosen.empty()) continue;
    TRY_ASSIGN(const Batch gone, pick_rows(rows, chosen, picked));
    TRY(rest.apply({gone, {}}));
  }
  return rest;
}

// In the transaction of Session::atomically().
Status stage_version(Session& session, const std::shared_ptr<Relation>& table, RowSet rows) {
  if (rows.is_same_version(table->rows) || rows.rows() + table->rows.rows() == 0) return {};
  const uint64_t grown = rows.rows() - std::min(rows.rows(), table->rows.rows());
  return session.transaction()->stage(table, {table.get(), nullptr, std::move(rows), grown, kPastShownIds},
                                      SymbolMark(*table));
}

Status check_outside_transaction(const Session& session) {
  if (session.transaction() == nullptr) return {};
  return fail(ErrorCode::kMisuse, "a task's rows cannot be shown or withdrawn in a transaction");
}

// Rows of a task as another database has them.
class ShownRows {
 public:
  ShownRows(const Relation& from, const Relation& to, uint32_t partition)
      : reshaper_(to.rows.memory(), from, to.fields, to.fields.size() - 1),
        ids_(to.rows.memory(), TypeId::kInt64),
        partition_(partition) {}

  Result<Batch> of(const Batch& rows) {
    if (rows.rows == 0) return Batch{};
    TRY_ASSIGN(std::vector<Vector> * columns, reshaper_.reshape(rows, 0));
    ids_.clear();
    for (const int64_t id : std::span(rows.columns.back().values<int64_t>(), rows.rows)) {
      if (id >= kPastShownIds >> Topology::kPartitionBits)
        return fail(ErrorCode::kOverflow, "a task has numbered too many rows to show them");
      TRY_ALLOC(ids_.push((id << Topology::kPartitionBits) + partition_));
    }
    columns->push_back(ids_.vector());
    return Batch{*columns, rows.rows};
  }

 private:
  Reshaper reshaper_;
  Column ids_;
  int64_t partition_;
};

}  // namespace

Status withdraw_rows(const Topology& topology, std::optional<uint32_t> partition, Session& session) {
  TRY(check_outside_transaction(session));
  Database& database = session.database();
  const auto withdraw = [&]() -> Status {
    for (const auto& [name, relation] : topology.catalog().relations()) {
      if (!is_shown(*relation)) continue;
      TRY_ASSIGN(const auto table, find_shown(database, *relation));
      TRY_ASSIGN(RowSet rest, partition ? without_partition(table->rows, *partition) : table->rows.emptied());
      TRY(stage_version(session, table, std::move(rest)));
    }
    return {};
  };
  session.start_statement();
  return session.write(WriteKind::kDefinition, "showing", "a task", [&]() -> Status {
    TRY(session.access().check_admin());
    TRY(authorize_creation(session, Permission::kCreateTable));
    TRY(add_missing_tables(topology.catalog(), database));
    return session.atomically(withdraw);
  });
}

Showcase::Showcase(const Topology& topology, const Catalog& own, uint32_t partition)
    : partition_(partition),
      errors_(own.find(kRecordErrors)->rows.memory(), types_of(record_error_fields())) {
  for (const auto& [name, relation] : topology.catalog().relations()) {
    if (is_shown(*relation)) shown_.push_back({own.find(name)});
  }
}

Status Showcase::add_errors(const Batch& rows) {
  TRY_ALLOC(errors_.append(rows));
  return {};
}

Result<RowSet> Showcase::updated(const Shown& shown, const Relation& table) const {
  const RowSet& latest = shown.relation->rows;
  TRY_ASSIGN(RowSet rows, shown.rows ? table.rows : without_partition(table.rows, partition_));
  ShownRows removed(*shown.relation, table, partition_);
  ShownRows added(*shown.relation, table, partition_);
  const Delta delta{nullptr, shown.rows.value_or(latest.emptied())};
  for (ChangeFeed feed(delta, latest);;) {
    TRY_ASSIGN(const Change* change, feed.next());
    if (change == nullptr) return rows;
    Change own;
    TRY_ASSIGN(own.removed, removed.of(change->removed));
    TRY_ASSIGN(own.added, added.of(change->added));
    TRY(rows.apply(own));
  }
}

Status Showcase::show(Session& session, bool with_rows) {
  TRY(check_outside_transaction(session));
  const auto is_due = [&](const Shown& shown) {
    return with_rows && (!shown.rows || !shown.rows->is_same_version(shown.relation->rows));
  };
  if (errors_.rows() == 0 && std::ranges::none_of(shown_, is_due)) return {};
  Database& database = session.database();
  const auto stage = [&]() -> Status {
    TRY(session.access().check_admin());
    for (const Shown& shown : shown_) {
      if (!is_due(shown)) continue;
      TRY_ASSIGN(const auto table, find_shown(database, *shown.relation));
      TRY_ASSIGN(RowSet rows, updated(shown, *table));
      TRY(stage_version(session, table, std::move(rows)));
    }
    if (errors_.rows() == 0) return {};
    TRY_ASSIGN(auto table, database.catalog().get({.name = {std::string(kRecordErrors)}}));
    Runtime runtime(database.memory());
    TableWriter writer(session, runtime, std::move(table));
    return writer.transact([&] { return writer.insert(errors_.batch()); }).map([](uint64_t) {});
  };
  session.start_statement();
  TRY(session.write(WriteKind::kRows, "showing", "a task", [&] { return session.atomically(stage); }));
  errors_.release();
  for (Shown& shown : shown_) {
    if (with_rows) shown.rows = shown.relation->rows;
  }
  return {};
}

}  // namespace freshet
