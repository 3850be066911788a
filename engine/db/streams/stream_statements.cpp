// CREATE STREAM, CREATE TABLE over a topic, and persistent queries.
#include "db/streams/stream_statements.h"
#include "plan/expressions/type_binder.h"

#include <numeric>

#include "db/access/authorization.h"
#include "db/streams/stream_options.h"
#include "db/views/view_building.h"
#include "plan/queries/query_binder.h"
#include "plan/views/stream_binder.h"
#include "sql/parser.h"
#include "view/rollup.h"
#include "view/stream_definition.h"

namespace freshet {
namespace {

using Role = StreamInfo::Role;

std::string in_ksql_case(const ast::Name& name) { return name.quoted ? name.text : upper_name(name.text); }

StreamInfo usual_info(const Execution& run, const ast::CreateStream& statement) {
  return {.role = statement.inserts    ? Role::kInsertQuery
                  : statement.is_table ? Role::kTable
                                       : Role::kStream,
          .topic = in_ksql_case(statement.name.name),
          .key_format = {RecordFormat::kKafka},
          .value_format = {RecordFormat::kJson, true},
          .read_only = statement.read_only,
          .sql = std::string(text_at(run.text, run.span))};
}

Result<std::vector<Field>> declared_fields(BindContext& context, const ast::CreateStream& statement,
                                           StreamInfo& info) {
  std::vector<Field> fields;
  std::vector<Span> spans;
  for (const ast::ColumnDefinition& column : statement.columns) {
    if (column.default_value || column.not_null)
      return fail(ErrorCode::kUnsupported, "a record's column takes no DEFAULT or NOT NULL").at(column.span);
    TRY(located(check_not_reserved(column.name.text), column.name.span));
    TRY_ASSIGN(const Type type, bind_type(context, column.type));
    if (column.is_key) info.key.push_back(fields.size());
    fields.push_back({in_ksql_case(column.name), value_type(type)});
    spans.push_back(column.name.span);
  }
  TRY(check_stored_fields(fields, {}, spans));
  if (statement.is_table && info.key.empty())
    return fail(ErrorCode::kInvalid, "Tables require a PRIMARY KEY").at(statement.name.span);
  info.visible = fields.size();
  if (!info.time_column.empty()) {
    if (Result<Expression> time = bind_row_time(context, fields, info); !time)
      return std::move(time.error()).within("the TIMESTAMP property");
  }
  add_record_tail(fields);
  TRY(fit_formats(context, statement, fields, info));
  return fields;
}

// The records that it has stay, and are NULL in its new columns.
Status inherit_records(Memory& memory, const Relation& old, Relation& table) {
  const StreamInfo& before = *old.stream;
  const size_t kept = old.fields.size() - kRecordTail;
  if (before.topic != table.stream->topic || before.key != table.stream->key ||
      table.fields.size() < old.fields.size() ||
      !std::ranges::equal(std::span(old.fields).first(kept), std::span(table.fields).first(kept)))
    return fail(ErrorCode::kInvalid,
                "Cannot upgrade data source: it must keep its topic, its key and its columns, and can only "
                "gain last ones");
  table.rows = old.rows;
  table.next_row_id = old.next_row_id;
  // One at a time, as they differ in type.
  for (size_t i = kept; i + kRecordTail < table.fields.size(); ++i) {
    RowShape shape = table.rows.shape();
    shape.types.insert(shape.types.begin() + static_cast<ptrdiff_t>(i), table.fields[i].type);
    shape.time_column = shape.id_column() - 1;
    std::vector<size_t> sources(shape.types.size() - 1);
    std::iota(sources.begin(), sources.end(), 0);
    sources.insert(sources.begin() + static_cast<ptrdiff_t>(i), RowSet::kNewColumn);
    Column nulls(memory, table.fields[i].type);
    TRY_ASSIGN(table.rows, table.rows.reshaped(std::move(shape), sources, [&](size_t rows) -> Result<Vector> {
      nulls.clear();
      TRY_ALLOC(nulls.push_nulls(rows));
      return nulls.vector();
    }));
  }
  return {};
}

// A stream or a table that joins a topic reads the records of the others there, and writes to them.
Status authorize_joining(const Execution& run, std::string_view topic) {
  TRY(authorize_topic(run.database.catalog(), run.session.access(), Permission::kSelect, topic));
  return authorize_topic(run.database.catalog(), run.session.access(), Permission::kInsert, topic);
}

Status declare(Execution& run, const ast::CreateStream& statement, const Relation* old) {
  Database& database = run.database;
  const std::string& name = statement.name.name.text;
  StreamInfo info = usual_info(run, statement);
  TRY(apply_stream_options(run.binding, statement, info));
  TRY(authorize_joining(run, info.topic));
  TRY_ASSIGN(std::vector<Field> fields, declared_fields(run.binding, statement, info));
  StreamInfo of_records = info;
  if (statement.is_table) of_records.role = Role::kRecords;
  auto records =
      make_record_table(database.store(), statement.is_table ? helper_name(Role::kRecords, name) : name,
                        std::move(fields), std::move(of_records));
  if (old != nullptr)
    TRY(inherit_records(database.memory(), *database.catalog().find(records->name), *records));
  TRY_ASSIGN(auto changes, missing_change_views(run, database.catalog(), info.topic));
  if (statement.is_table) {
    ViewDefinition view = unplanned_stream_view(name, std::move(info), nullptr, {});
    view.sources = {std::move(records)};
    TRY(plan_stream_view(run.binding, view, database.store()));
    TRY(old != nullptr ? replace_view(run, std::move(view), false) : add_view(run, std::move(view)));
  } else if (old != nullptr) {
    TRY(replace_relation(run, std::move(records)));
  } else {
    TRY(run.log());
    database.add(std::move(records));
  }
  for (auto& view : changes) database.add(std::move(view));
  return {};
}

// The topic that a query writes to.
std::string sink_topic(const Catalog& catalog, const Relation& result) {
  return result.has_role(Role::kInsertQuery) ? catalog.find(result.stream->subject)->stream->topic
                                             : result.stream->topic;
}

// Whether it reads one of the topics, perhaps through views that have none. `passed` has those that do not.
bool reads_any(const Database& database, const ViewDefinition& view, const std::set<std::string>& topics,
               std::set<const View*>& passed) {
  return std::ranges::any_of(view.sources, [&](const auto& source) {
    if (source->stream) return !source->has_role(Role::kInlet) && topics.contains(source->stream->topic);
    const View* other = database.views().of(*source);
    return other != nullptr && passed.insert(other).second &&
           reads_any(database, other->definition(), topics, passed);
  });
}

bool reads_any(const Database& database, const ViewDefinition& view, const std::set<std::string>& topics) {
  std::set<const View*> passed;
  return reads_any(database, view, topics, passed);
}

Status check_no_cycle(const Database& database, const ViewDefinition& own) {
  std::set<std::string> reached{sink_topic(database.catalog(), *own.output)};
  for (size_t known = 0; std::exchange(known, reached.size()) != reached.size();) {
    for (const auto& view : database.views().listed()) {
      const Relation& result = view->output();
      if (result.stream && !same_name(result.name, own.output->name) &&
          reads_any(database, view->definition(), reached))
        reached.insert(sink_topic(database.catalog(), result));
    }
  }
  if (!reads_any(database, own, reached)) return {};
  return fail(ErrorCode::kInvalid,
              "the query would read its own records: they lead back to one of its sources");
}

Status name_destination(const Catalog& catalog, const ast::CreateStream& statement, StreamInfo& info) {
  TRY_ASSIGN(const auto stream, catalog.get(statement.name));
  if (!stream->has_role(Role::kStream))
    return fail(ErrorCode::kInvalid, "INSERT INTO can only be used to insert into a stream. ", stream->name,
                " is not one.")
        .at(statement.name.span);
  TRY(insertable_table(catalog, statement.name));
  info.subject = stream->name;
  info.topic = stream->stream->topic;
  return {};
}

Result<ViewDefinition> define_persistent_query(Execution& run, const ast::CreateStream& statement) {
  const Catalog& catalog = run.database.catalog();
  if (statement.read_only)
    return fail(ErrorCode::kInvalid, "a SOURCE stream or table cannot have a query").at(statement.name.span);
  StreamInfo info = usual_info(run, statement);
  if (const auto sources = stream_relations_of(catalog, *statement.query); !sources.empty()) {
    info.key_format = sources[0]->stream->key_format;
    info.value_format = sources[0]->stream->value_format;
    info.value_format.wraps = true;
  }
  TRY(statement.inserts ? name_destination(catalog, statement, info)
                        : apply_stream_options(run.binding, statement, info));
  const uint64_t number = run.database.last_commit() + 1;
  info.query_id = statement.inserts ? concat("INSERTQUERY_", number)
                                    : concat(statement.is_table ? "CTAS_" : "CSAS_",
                                             upper_name(statement.name.name.text), '_', number);
  info.started = latest_arrival(catalog);
  if (const auto old = statement.or_replace ? catalog.find(statement.name.name.text) : nullptr;
      old && old->stream) {
    info.query_id = old->stream->query_id;
    info.started = old->stream->started;
  }
  std::string name = statement.inserts ? info.query_id : statement.name.name.text;
  ViewDefinition view = unplanned_stream_view(std::move(name), std::move(info), statement.query, run.text);
  view.inserted_columns = statement.inserted_columns;
  TRY(located(plan_stream_view(run.binding, view, run.database.store()), statement.query->span));
  info = *view.output->stream;
  if (!statement.inserts) TRY(fit_formats(run.binding, statement, view.output->fields, info));
  view.output->stream = std::make_shared<const StreamInfo>(std::move(info));
  return view;
}

Status start_query(Execution& run, const ast::CreateStream& statement, const Relation* old) {
  Database& database = run.database;
  TRY_ASSIGN(ViewDefinition view, define_persistent_query(run, statement));
  TRY(check_no_cycle(database, view));
  const StreamInfo& info = *view.output->stream;
  TRY(statement.inserts ? run.session.access().check(Permission::kCreateTable)
                        : authorize_joining(run, info.topic));
  if (old != nullptr) {
    if (info.topic != old->stream->topic)
      return fail(ErrorCode::kInvalid, "Cannot upgrade data source: it must keep its topic");
    return replace_view(run, std::move(view), false);
  }
  if (statement.inserts) TRY(database.catalog().check_free({.name = {view.output->name}}));
  const std::string topic = info.topic;
  const bool is_shared = statement.is_table && database.catalog().find(topic_table_name(topic)) != nullptr;
  TRY(add_view(run, std::move(view)));
  if (!is_shared) return {};
  // The statement has been stored. If this fails, the next reader of the topic tries again.
  auto changes = missing_change_views(run, database.catalog(), topic);
  if (!changes)
    run.session.notify(concat("the table's changes do not reach its topic yet: ", changes.error().message()));
  for (size_t i = 0; changes && i < changes->size(); ++i) database.add(std::move((*changes)[i]));
  return {};
}

Status check_replaceable(const Relation& old, const ast::CreateStream& statement) {
  const bool is_declared =
      old.stream && old.stream->query_id.empty() &&
      old.kind == (statement.is_table ? ast::ObjectKind::kMaterializedView : ast::ObjectKind::kTable);
  if (old.has_role(statement.is_table ? Role::kTable : Role::kStream) &&
      (statement.query ? !old.stream->query_id.empty() : is_declared))
    return {};
  return fail(ErrorCode::kExists, "Cannot upgrade data source: ", excerpt(old.name),
              " exists, and is of another kind")
      .at(statement.name.span)
      .with_hint("drop it first");
}

}  // namespace

Status execute(Execution& run, const ast::CreateStream& statement) {
  Database& database = run.database;
  database.finish_replacement();
  const auto existing = statement.inserts ? nullptr : database.catalog().find(statement.name.name.text);
  if (existing && statement.if_not_exists) {
    run.session.notify(concat(excerpt(existing->name), " already exists, and is left as it is"));
    return {};
  }
  const Relation* old = statement.or_replace ? existing.get() : nullptr;
  if (old != nullptr) TRY(check_replaceable(*old, statement));
  if (!statement.inserts)
    TRY(old != nullptr ? check_schema(statement.name) : database.catalog().check_free(statement.name));
  TRY(statement.query ? start_query(run, statement, old) : declare(run, statement, old));
  complete_streams(database);
  return {};
}

bool implies_emit(Execution& run, const ast::CreateTable& statement) {
  if (!statement.query || statement.engine) return false;
  const Catalog& catalog = run.database.catalog();
  if (!stream_relations_of(catalog, *statement.query).empty()) return true;
  BindContext context{.catalog = catalog,
                      .zones = run.database.zones(),
                      .runtime = run.runtime,
                      .dialect = run.binding.dialect};
  std::ignore = bind_query(context, *statement.query);
  return std::ranges::any_of(context.relations_read, [&](const std::string& name) {
    return !is_inner_table(*catalog.find(name)) && catalog.find(name)->stream;
  });
}

bool implies_emit(Execution& run, const ast::Insert& statement) {
  const auto target = run.database.catalog().find(statement.table.name.text);
  if (!target || !target->stream || !target->stream->is_listed()) return false;
  const auto sources = stream_relations_of(run.database.catalog(), *statement.query);
  return !sources.empty() && sources[0]->has_role(Role::kStream);
}

Status execute_with_emit(Execution& run) {
  const std::string text = concat(run.text.substr(0, run.span.end), "\nEMIT CHANGES");
  const Result<ParsedStatement> parsed = parse_statement(text);
  if (!parsed || parsed->parameter_count != 0)
    return fail(ErrorCode::kInvalid,
                "this is a persistent query, as it reads a stream or a topic's table, and so takes no "
                "parameters and no clause after its SELECT");
  Execution inner(run.session, text);
  inner.span = parsed->statement->span;
  inner.begin(nullptr, run.environment_at_start);
  inner.binding.dialect = ast::Dialect::kKsql;
  Status status = execute(inner, std::get<ast::CreateStream>(parsed->statement->node));
  run.binding.notices.merge(inner.binding.notices);
  if (status) return {};
  const Error& error = status.error();
  return Error(error.code(), error.message(), {error.span().begin, std::min(error.span().end, run.span.end)})
      .with_hint(error.hint());
}

void complete_streams(Database& database) {
  const Catalog::Relations streams = database.catalog().streams();
  for (const auto& [name, relation] : streams) {
    if (relation->stream->role >= Role::kTopic) continue;
    const StreamInfo& info = *relation->stream;
    if (!database.catalog().find(topic_table_name(info.topic)))
      database.add(make_topic_table(database.store(), info.topic, info.retention));
    if ((is_topic_member(*relation) || info.role == Role::kInsertQuery) &&
        database.scheduler().find_for_view(name) == nullptr)
      database.redefine([&] {
        database.put_job(
            {.id = database.scheduler().unused_view_id(), .kind = JobKind::kView, .name = relation->name});
      });
  }
  if (!database.catalog().find(kRecordErrors)) database.add(make_error_table(database.store()));
}

Result<std::vector<std::unique_ptr<View>>> missing_change_views(Execution& run, const Catalog& catalog,
                                                                std::string_view topic) {
  std::vector<std::unique_ptr<View>> views;
  for (const auto& [name, table] : catalog.streams()) {
    if (!table->has_role(Role::kTable) || table->stream->topic != topic ||
        catalog.find(helper_name(Role::kRecords, name)) || catalog.find(helper_name(Role::kChanges, name)))
      continue;
    ViewDefinition definition =
        unplanned_stream_view(helper_name(Role::kChanges, table->name),
                              {.role = Role::kChanges, .subject = table->name}, nullptr, {});
    BindContext context{catalog, run.database.zones(), run.runtime};
    TRY(plan_stream_view(context, definition, run.database.store()));
    View& view = *views.emplace_back(make_view(run.database.view_memory(), std::move(definition)));
    TRY(view.start(run.runtime.environment.now));
    TRY(view.catch_up(nullptr));
  }
  return views;
}

}  // namespace freshet
