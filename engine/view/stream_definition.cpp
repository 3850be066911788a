#include "view/stream_definition.h"

#include "plan/building.h"
#include "plan/optimizer/optimizer.h"
#include "plan/queries/query_binder.h"
#include "plan/views/maintainable.h"
#include "plan/views/stream_binder.h"
#include "storage/key_index.h"

namespace freshet {
namespace {

using Role = StreamInfo::Role;

Plan latest_records(const std::shared_ptr<Relation>& records) {
  Plan plan = Plan::scan(records);
  const size_t width = plan.fields.size();
  TopStep latest{.order = {{column_at(plan, width - 1), {.descending = true}}}, .reverse_ties = true};
  for (const size_t column : records->stream->key) latest.partition.push_back(column_at(plan, column));
  plan = Plan::over(std::move(plan), std::move(latest));
  skip_tombstones(plan, width - 2);
  keep_leading(plan, width - 2);
  return plan;
}

Result<Plan> changes_of(BindContext& context, StreamInfo& info) {
  TRY_ASSIGN(const auto table, context.catalog.get({.name = {info.subject}}));
  context.relations_read.insert(fold_name(table->name));
  info = *table->stream;
  info.role = Role::kChanges;
  info.subject = table->name;
  info.query_id.clear();
  Plan plan = Plan::over(Plan::scan(table), ChangeRecordsStep{info.whole_key(table->fields)});
  plan.fields.pop_back();
  add_record_tail(plan.fields);
  return Plan::over(std::move(plan), AppendStep{.counts = true});
}

// A row for which the TIMESTAMP column gives none keeps the time that it has.
Status take_time_from_column(BindContext& context, StreamQuery& query, const StreamInfo& info) {
  TRY_ASSIGN(Expression time,
             bind_row_time(context, std::span(query.plan.fields).first(query.visible), info));
  std::vector<Expression>& outputs = query.plan.as<ProjectStep>()->expressions;
  substitute(time, outputs);
  Expression& own = outputs[outputs.size() - (query.is_stream ? kRecordTail : 1)];
  const Expression zero = Expression::constant(Value::integer(0));
  const Expression latest = Expression::constant(Value::integer(kMaxTimestamp / kMicrosPerMilli));
  own = Expression::of(Expression::Kind::kCoalesce, TypeId::kInt64, list_of(std::move(time), own));
  own = operator_call("least", list_of(operator_call("greatest", list_of(std::move(own), zero)), latest));
  return {};
}

// Columns go by position, and get the names and the types that they have in the stream.
Status fit_to_stream(BindContext& context, StreamQuery& query, const ViewDefinition& view) {
  TRY_ASSIGN(const auto stream, context.catalog.get({.name = {view.output->stream->subject}}));
  TRY_ASSIGN(const std::vector<size_t> columns, stream->columns(view.inserted_columns));
  const size_t wanted = view.inserted_columns.empty() ? stream->stream->visible : columns.size();
  if (query.visible != wanted)
    return fail(ErrorCode::kInvalid, "Incompatible schema between results and sink: the query has ",
                query.visible, " columns, for ", wanted);
  std::vector<Expression> outputs = query.plan.columns();
  outputs.erase(outputs.begin() + static_cast<ptrdiff_t>(wanted), outputs.end() - kRecordTail);
  std::vector<std::string> names;
  for (size_t i = 0; i < wanted; ++i) {
    const Field& field = stream->fields[columns[i]];
    TRY(check_not_reserved(field.name));
    Result<Expression> value =
        convert(context, std::move(outputs[i]), field.type,
                field.type.is_nested() ? CastContext::kAssignment : CastContext::kImplicit);
    if (!value)
      return std::move(value.error())
          .within(concat("Incompatible schema between results and sink: column ", excerpt(field.name)));
    outputs[i] = std::move(*value);
    names.push_back(field.name);
  }
  query.plan =
      Plan::over(Plan::project(std::move(query.plan), std::move(outputs), names), AppendStep{.counts = true});
  query.key.clear();
  return {};
}

Result<std::shared_ptr<Relation>> inlet_of(const Catalog& catalog, const Relation& stream,
                                           const std::vector<Field>& fields, StreamInfo info,
                                           ColumnStore& store) {
  const std::string name = helper_name(Role::kInlet, stream.name);
  auto inlet = catalog.find(name);
  if (inlet && inlet->fields == fields) return inlet;
  const auto writes_to_it = [&](const auto& entry) {
    return entry.second->has_role(Role::kInsertQuery) &&
           same_name(entry.second->stream->subject, stream.name);
  };
  if (inlet && (inlet->rows.rows() != 0 || std::ranges::any_of(catalog.streams(), writes_to_it)))
    return fail(ErrorCode::kInvalid, "the columns of stream ", excerpt(stream.name),
                " cannot change, as it takes inserts too");
  info.role = Role::kInlet;
  info.query_id.clear();
  return make_record_table(store, name, fields, std::move(info));
}

Result<Plan> bind_result(BindContext& context, const ViewDefinition& view, StreamInfo& info,
                         ColumnStore& store) {
  TRY_ASSIGN(StreamQuery query, bind_persistent_query(context, *view.output->query, info.started));
  if (query.is_stream == (info.role == Role::kTable)) {
    return fail(ErrorCode::kInvalid, "Invalid result type. Your SELECT query produces a ",
                query.is_stream ? "STREAM" : "TABLE", ".")
        .with_hint(concat("use CREATE ", query.is_stream ? "STREAM" : "TABLE", " ... AS SELECT"));
  }
  if (info.role == Role::kInsertQuery) TRY(fit_to_stream(context, query, view));
  TRY(check_stored_fields(query.plan.fields, {}));
  if (!info.time_column.empty()) TRY(take_time_from_column(context, query, info));
  info.key = query.key;
  info.visible = query.visible;
  info.window = query.window;
  if (info.idle_timeout == 0) info.idle_timeout = query.idle_timeout;
  if (info.role != Role::kStream) return std::move(query.plan);
  TRY_ASSIGN(auto inlet, inlet_of(context.catalog, *view.output, query.plan.fields, info, store));
  Plan plan = Plan::over(std::move(query.plan), AppendStep{});
  plan.inputs.push_back(Plan::scan(std::move(inlet)));
  return plan;
}

Result<Plan> bind_stream_view(BindContext& context, const ViewDefinition& view, StreamInfo& info,
                              ColumnStore& store) {
  if (info.role == Role::kChanges) return changes_of(context, info);
  if (info.query_id.empty()) return latest_records(view.sources[0]);
  return bind_result(context, view, info, store);
}

Status plan_stream(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store) {
  view.output->fields = plan.fields;
  optimize(plan, Purpose::kMaintenance);
  TRY(check_maintainable(plan));
  TRY(adopt_plan(context, view, std::move(plan), store));
  // A new version keeps nothing of an old one, and ids do not depend on batches.
  view.ranks_across_time = true;
  view.output->has_arrival = true;
  return {};
}

}  // namespace

ViewDefinition unplanned_stream_view(std::string name, StreamInfo info, ast::QueryPtr query,
                                     std::string_view text) {
  const std::string_view sql = query ? text_at(text, query->span) : "";
  ViewDefinition view{
      make_view_relation(std::move(name), ast::ObjectKind::kMaterializedView, std::move(query), sql)};
  Relation& output = *view.output;
  output.dialect = ast::Dialect::kKsql;
  if (info.role == Role::kStream && info.retention != 0)
    view.retention = Interval{.micros = info.retention * kMicrosPerMilli};
  output.stream = std::make_shared<const StreamInfo>(std::move(info));
  return view;
}

Status plan_stream_view(BindContext& context, ViewDefinition& view, ColumnStore& store) {
  Relation& output = *view.output;
  StreamInfo info = *output.stream;
  TRY_ASSIGN(Plan plan, bind_stream_view(context, view, info, store));
  view.reads = context.relations_read;
  output.stream = std::make_shared<const StreamInfo>(info);
  TRY(plan_stream(context, view, std::move(plan), store));
  output.keys.clear();
  if (info.role == Role::kTable && !info.key.empty()) {
    UniqueKey& key =
        output.keys.emplace_back(UniqueKey{info.whole_key(output.fields), true, output.name + "_pkey"});
    if (std::ranges::count(key.columns, output.time_column) == 0 &&
        info.window == ast::StreamWindow::Kind::kNone)
      key.index = std::make_shared<KeyIndex>(store.memory(), output.time_column.has_value());
  }
  return {};
}

Result<ViewDefinition> define_push_query(BindContext& context, std::string name, const ast::Query& query,
                                         ColumnStore& store) {
  ViewDefinition view{make_view_relation(std::move(name), ast::ObjectKind::kMaterializedView, nullptr, {})};
  TRY_ASSIGN(Plan plan, bind_push_query(context, query, latest_arrival(context.catalog)));
  view.reads = context.relations_read;
  TRY(plan_stream(context, view, std::move(plan), store));
  return view;
}

std::shared_ptr<Relation> make_record_table(ColumnStore& store, std::string name, std::vector<Field> fields,
                                            StreamInfo info) {
  auto table = std::make_shared<Relation>();
  table->name = std::move(name);
  table->rules.resize(fields.size());
  table->time_column = fields.size() - 1;
  table->fields = std::move(fields);
  table->stream = std::make_shared<const StreamInfo>(std::move(info));
  table->rows = RowSet(store, table->shape());
  return table;
}

Result<std::optional<Plan>> plain_query_of(BindContext& context, const ViewDefinition& view) {
  StreamInfo info = *view.output->stream;
  TRY_ASSIGN(Plan plan, bind_stream_view(context, view, info, view.output->rows.store()));
  if (!make_plain(plan)) return std::nullopt;
  return plan;
}

}  // namespace freshet
