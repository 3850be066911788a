#include "db/writing/ingestion.h"

#include "catalog/event_index.h"
#include "db/access/authorization.h"
#include "plan/queries/query_binder.h"
#include "plan/terms.h"
#include "sql/parser.h"
#include "sql/pipe_parser.h"

namespace freshet {
namespace {

Status run_definition(Session& session, const Environment& environment, const std::string& sql) {
  if (session.transaction() != nullptr) {
    return fail(ErrorCode::kInvalid,
                "these events need a new index or a new column, which a transaction cannot make")
        .with_hint("ingest them outside the transaction");
  }
  return run_own_definition(session, environment, sql);
}

// One that is made for a view gets that view's owner.
Result<std::shared_ptr<Relation>> open_index(Session& session, const Environment& environment,
                                             std::string_view name, bool is_for_view = false) {
  const Catalog& catalog = session.database().catalog();
  if (!catalog.find(name)) {
    TRY(is_for_view ? session.access().check(Permission::kCreateTable)
                    : authorize_creation(session, Permission::kCreateTable));
    TRY(run_definition(session, environment, create_index_sql(name)));
  }
  std::shared_ptr<Relation> index = catalog.find(name);
  if (is_event_index(*index)) return index;
  return fail(ErrorCode::kInvalid, excerpt(index->name), " is a ", kind_name(index->kind),
              ", not an index of events")
      .with_hint("choose another name for the index");
}

Status add_field_column(Session& session, const Environment& environment, std::string_view index,
                        std::string_view field) {
  const auto add = [&](std::string_view column) {
    return run_definition(
        session, environment,
        concat("ALTER TABLE ", quote(index, '"'), " ADD COLUMN ", quote(column, '"'), " DYNAMIC"));
  };
  Status added = add(field);
  return added || added.error().code() != ErrorCode::kInvalid ? std::move(added)
                                                              : add(concat(kFieldPrefix, field));
}

Status check_event(const LogEvent& event) {
  if (event.source && !is_valid_utf8(*event.source))
    return fail(ErrorCode::kData, "the source ", excerpt(*event.source), " is not UTF-8");
  if (event.fields.empty() || (is_valid_utf8(event.fields) && trim(event.fields).starts_with('{'))) return {};
  return fail(ErrorCode::kData, "an event's fields must be a JSON object, not ", excerpt(event.fields));
}

void report_oddities(Session& session, const EventOddities& oddities) {
  const auto tell = [&](uint64_t count, std::string_view what) {
    if (count != 0) session.notify(concat(count, count == 1 ? " event has " : " events have ", what));
  };
  tell(oddities.not_utf8, R"(bytes that are not UTF-8, which are kept as \xNN)");
  tell(oddities.broken_json, "text that starts as JSON and is not; it is kept as a plain line");
  tell(oddities.json_array, "text that looks like a JSON array; it is kept as one plain line");
  tell(
      oddities.unreadable_time,
      "a timestamp that cannot be read as a date, or as a count since 1970 that falls between 1980 and 2286; "
      "the time of arrival stands in for it");
}

// A row of a query's text, source and time.
Status add_events(const Batch& rows, Buffer<LogEvent>& events) {
  for (size_t row = 0; row < rows.rows; ++row) {
    if (rows.columns[0].is_null(row)) return fail(ErrorCode::kData, "the text of an event cannot be NULL");
    LogEvent event{rows.columns[0].text(row)};
    if (rows.columns.size() > 1 && !rows.columns[1].is_null(row)) event.source = rows.columns[1].text(row);
    if (rows.columns.size() > 2 && !rows.columns[2].is_null(row))
      event.time = rows.columns[2].values<int64_t>()[row];
    TRY_ALLOC(events.push(event));
  }
  return {};
}

}  // namespace

Status ingest_events(Session& session, const Environment& environment, std::string_view index,
                     std::span<const LogEvent> events) {
  Database& database = session.database();
  TRY_ASSIGN(std::shared_ptr<Relation> table, open_index(session, environment, index));
  TRY(session.access().check(Permission::kInsert, *table));
  std::vector<Field> columns = table->fields;
  columns[kEventSource].type = TypeId::kText;
  for (Field& column : columns)
    column.name.erase(0, column.name.starts_with(kFieldPrefix) ? kFieldPrefix.size() : 0);
  EventBatch parsed(database.memory(), std::move(columns), can_add_field, environment.now);
  for (const LogEvent& event : events) {
    TRY(check_interrupt(session.interrupt()));
    TRY(check_event(event));
    TRY(parsed.add(event));
  }
  for (const Field& field : std::span(parsed.fields()).subspan(table->fields.size()))
    TRY(add_field_column(session, environment, index, field.name));
  table = database.catalog().find(index);

  Runtime runtime(database.memory());
  runtime.environment = environment;
  TableWriter writer(session, runtime, table);
  TRY_ASSIGN(Converter sources,
             Converter::bind(database.memory(), TypeId::kText, table->fields[kEventSource].type));
  TRY_ASSIGN(const Batch all, parsed.batch());
  std::vector<Vector> vectors;
  TRY(writer.transact([&]() -> Status {
    for (size_t first = 0; first < all.rows; first += kLargestWrite) {
      vectors.clear();
      for (const Vector& column : all.columns) vectors.push_back(column.skip(first));
      const Batch rows{vectors, std::min(all.rows - first, kLargestWrite)};
      TRY_ASSIGN(vectors[kEventSource], sources.convert(vectors[kEventSource], rows.rows));
      TRY(writer.insert(rows, rows.rows == all.rows));
    }
    return {};
  }));
  report_oddities(session, parsed.oddities());
  return {};
}

Status ingest_query(Execution& run, const ast::Produce& statement) {
  const Span span = statement.query->span;
  TRY_ASSIGN(Plan plan, bind_query(run.binding, *statement.query));
  std::vector<Expression> parts = plan.columns();
  if (parts.size() > 3)
    return fail(ErrorCode::kInvalid, "an event is a text, and perhaps a source and a time").at(span);
  for (size_t i = 0; i < parts.size(); ++i) {
    TRY_ASSIGN(parts[i],
               located(convert(run.binding, std::move(parts[i]), i < 2 ? TypeId::kText : TypeId::kTimestamp,
                               CastContext::kAssignment),
                       span));
  }
  Chunk rows(run.runtime.memory, types_of(parts));
  run.prepare(Plan::project(std::move(plan), std::move(parts)));
  run.bound_version = 0;
  TRY(run.open());
  for (size_t before = SIZE_MAX; std::exchange(before, rows.rows()) != rows.rows();) {
    TRY_ASSIGN(const Batch batch, run.pipeline->next());
    TRY_ALLOC(batch.rows == 0 || rows.append(batch));
  }
  run.pipeline->close();
  Buffer<LogEvent> events(run.runtime.memory);
  TRY(add_events(rows.batch(), events));
  run.rows_changed = events.size();
  return located(ingest_events(run.session, run.environment_at_start, statement.topic.text, events),
                 statement.topic.span);
}

Status reserve_fields(Execution& run, const ast::Query& query) {
  if (!query.is_pipe || run.database.is_recovering()) return {};
  const auto bind = [&](BindContext& context) { return bind_query(context, query).map([](const Plan&) {}); };
  BindContext trial{run.database.catalog(), run.database.zones(), run.runtime};
  trial.access = run.binding.access;
  TRY(bind(trial));
  if (!trial.pipe_source) {
    TRY(open_index(run.session, run.environment_at_start, pipe::kDefaultIndex, true));
    TRY(bind(trial));
  }
  const std::string index = trial.pipe_source->name;
  for (const std::string& field : trial.missing_fields) {
    const std::shared_ptr<Relation> table = run.database.catalog().find(index);
    if (!can_add_field(table->fields, field)) continue;
    if (table->rows.rows() != 0)
      run.session.notify(concat("no event has the field ", excerpt(field), " yet"));
    TRY(add_field_column(run.session, run.environment_at_start, index, field));
  }
  return {};
}

Status check_index_alteration(const Relation& table, const ast::AlterTable& statement) {
  using Action = ast::AlterTable::Action;
  if (!is_event_index(table)) return {};
  if (statement.action == Action::kDropColumn || statement.action == Action::kRenameColumn)
    return fail(ErrorCode::kUnsupported, "the columns of an index of events cannot be dropped or renamed")
        .at(statement.table.span);
  const ast::ColumnDefinition& column = statement.column;
  const std::string field =
      column.name.text.substr(column.name.text.starts_with(kFieldPrefix) ? kFieldPrefix.size() : 0);
  if (statement.action != Action::kAddColumn || table.find_column(column.name.text) ||
      (column.type.name == "dynamic" && !column.default_value && !column.not_null &&
       can_add_field(table.fields, field)))
    return {};
  return fail(ErrorCode::kUnsupported, "an index of events takes only plain DYNAMIC columns, and at most ",
              kMostFieldColumns)
      .at(column.span);
}

}  // namespace freshet
