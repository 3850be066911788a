// Steering and dropping persistent queries, and reading and writing topics.
#include "db/access/authorization.h"
#include "db/streams/stream_statements.h"
#include "db/writing/ingestion.h"
#include "function/scalar_kernel.h"
#include "plan/building.h"
#include "plan/explain.h"
#include "plan/queries/merged_rows.h"
#include "plan/queries/query_binder.h"

namespace freshet {
namespace {

using Role = StreamInfo::Role;

Result<std::vector<View*>> find_queries(const Database& database, const std::optional<ast::Name>& id) {
  std::vector<View*> queries;
  for (const auto& view : database.views().listed()) {
    const StreamInfo* info = view->output().stream.get();
    if (info != nullptr && !info->query_id.empty() && (!id || same_name(id->text, info->query_id)))
      queries.push_back(view.get());
  }
  if (!id || !queries.empty()) return queries;
  return fail(ErrorCode::kNotFound, "Unknown queryId: ", id->text)
      .at(id->span)
      .with_hint("SHOW QUERIES lists them");
}

// Bytes that are not UTF-8 are written in hex.
Status bytes_as_text(const Call& call) {
  return fill_rows(call, [&](size_t row) {
    std::string text(call.arguments[0].text(row));
    if (!is_valid_utf8(text)) append_text(text = "", call.arguments[0], row);
    return keep_text(call.result, text);
  });
}

Plan topic_records(const std::shared_ptr<Relation>& topic, const ast::PrintTopic& statement) {
  Plan plan = scan_with_ids(topic);
  const Expression one = Expression::constant(Value::integer(1));
  const Expression id = column_at(plan, plan.fields.size() - 1);
  add_filter(plan, list_of(operator_call(
                       ">", list_of(id, Expression::constant(Value::integer(statement.from_offset))))));
  std::vector<Expression> columns = list_of(operator_call("-", list_of(id, one)), column_at(plan, 2));
  for (const size_t part : {size_t{0}, size_t{1}})
    columns.push_back(statement.as_bytes ? column_at(plan, part)
                                         : kernel_call("text", bytes_as_text, TypeId::kText,
                                                       list_of(column_at(plan, part))));
  plan = Plan::project(std::move(plan), std::move(columns),
                       std::array<std::string, 4>{"offset", "timestamp", "key", "value"});
  if (!statement.limit) return plan;
  return Plan::over(std::move(plan), LimitStep{Expression::constant(Value::integer(*statement.limit)),
                                               Expression::constant(Value(TypeId::kInt64))});
}

// As ksqlDB does, it also looks for the name in upper case.
Result<std::shared_ptr<Relation>> find_topic(const Catalog& catalog, const ast::Name& name) {
  for (const std::string& topic : {name.text, upper_name(name.text)}) {
    if (auto records = catalog.find(topic_table_name(topic))) return records;
  }
  return fail(ErrorCode::kNotFound, "topic does not exist: ", excerpt(name.text))
      .at(name.span)
      .with_hint("SHOW TOPICS lists them");
}

Status open_topic(Execution& run, const std::string& topic) {
  Database& database = run.database;
  TRY_ASSIGN(auto changes, missing_change_views(run, database.catalog(), topic));
  if (!changes.empty()) {
    database.finish_replacement();
    TRY(run.log());
    for (auto& view : changes) database.add(std::move(view));
    complete_streams(database);
  }
  if (database.is_recovering()) return {};
  return database.topics().sync(*run.session.sibling(), topic);
}

}  // namespace

Status execute(Execution& run, const ast::ControlQuery& statement) {
  using Action = ast::ControlQuery::Action;
  Database& database = run.database;
  database.finish_replacement();
  TRY_ASSIGN(const std::vector<View*> queries, find_queries(database, statement.id));
  if (statement.action == Action::kExplain) {
    ValueRows rows{{Value::text(queries[0]->output().stream->sql)}};
    for (const std::string& line :
         describe_plan(queries[0]->definition().plan, [](const Plan&) { return ""; }))
      rows.push_back({Value::text(line)});
    run.give(plan_fields(), rows);
    return {};
  }
  if (queries.empty()) return {};
  TRY(run.log());
  for (View* query : queries) {
    if (statement.action == Action::kTerminate) {
      query->output().has_role(Role::kInsertQuery) ? drop_with_helpers(database, query->output(), false)
                                                   : database.terminate(*query);
    } else if (query->progress().error) {
      run.session.notify(
          concat(query->output().warning, "; ALTER VIEW ... RESUME runs it again from the start"));
    } else {
      database.commit(*query, [&](Wave&) { return query->set_paused(statement.action != Action::kResume); });
    }
  }
  return {};
}

Status execute(Execution& run, const ast::PrintTopic& statement) {
  TRY_ASSIGN(const auto topic, find_topic(run.database.catalog(), statement.topic));
  TRY(authorize_topic(run.database.catalog(), run.session.access(), Permission::kSelect,
                      topic->stream->topic));
  TRY(open_topic(run, topic->stream->topic));
  Plan plan = topic_records(topic, statement);
  run.fields = plan.fields;
  run.prepare(std::move(plan));
  return run.open();
}

Status execute(Execution& run, const ast::Produce& statement) {
  if (statement.to_index) return ingest_query(run, statement);
  TRY_ASSIGN(Plan plan, bind_query(run.binding, *statement.query));
  std::vector<Expression> parts = plan.columns();
  if (parts.size() == 2) parts.push_back(Expression::constant(Value(TypeId::kInt64)));
  if (parts.size() != 3)
    return fail(ErrorCode::kInvalid, "a record is a key, a value and perhaps a timestamp")
        .at(statement.query->span);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i < 2 && (parts[i].type.is_text() || parts[i].type.id() == TypeId::kJson)) {
      TRY_ASSIGN(parts[i],
                 call_scalar(run.binding, "encode", list_of(cast_to(std::move(parts[i]), TypeId::kText)),
                             statement.query->span));
    }
    TRY_ASSIGN(parts[i],
               located(convert(run.binding, std::move(parts[i]), i < 2 ? TypeId::kBlob : TypeId::kInt64),
                       statement.query->span));
  }
  run.prepare(Plan::project(std::move(plan), std::move(parts)));
  TRY(run.open());
  TRY_ASSIGN(run.rows_changed, located(run.database.topics().produce(run.session, statement.topic.text,
                                                                     [&] { return run.pipeline->next(); }),
                                       statement.topic.span));
  return {};
}

Status prepare_stream_drop(Execution& run, const Relation& relation, const ast::Drop& statement) {
  if (statement.is_stream != relation.has_role(Role::kStream) &&
      (statement.is_stream || statement.kind == ast::ObjectKind::kTable)) {
    return fail(ErrorCode::kInvalid, "Incompatible data source type: ", excerpt(relation.name),
                statement.is_stream ? " is not a stream" : " is a stream")
        .with_hint(statement.is_stream ? "use DROP TABLE" : "use DROP STREAM");
  }
  if (!relation.stream)
    return statement.deletes_topic ? fail(ErrorCode::kInvalid, excerpt(relation.name), " has no topic")
                                   : Status();
  const StreamInfo& info = *relation.stream;
  if (!info.is_listed())
    return fail(ErrorCode::kInvalid, "Cannot drop ", relation.name, ", which serves streams");
  const Catalog& catalog = run.database.catalog();
  for (const auto& [name, other] : catalog.streams()) {
    if (!statement.cascade && other->has_role(Role::kInsertQuery) &&
        same_name(other->stream->subject, relation.name))
      return fail(ErrorCode::kInvalid, "Cannot drop ", relation.name, ", as query ", other->name,
                  " writes to it")
          .with_hint("TERMINATE that first");
  }
  for (const Relation* other : users_of_topic(catalog, info.topic)) {
    if (statement.deletes_topic && other != &relation)
      return fail(ErrorCode::kInvalid, "Refusing to delete topic ", excerpt(info.topic), ", which ",
                  excerpt(other->name), " uses too");
  }
  // What was inserted is in no other place.
  const bool has_own_records = relation.kind == ast::ObjectKind::kTable || info.query_id.empty();
  if (!has_own_records || statement.deletes_topic || run.database.is_recovering()) return {};
  return run.database.topics().sync(*run.session.sibling(), info.topic);
}

void drop_with_helpers(Database& database, Relation& relation, bool deletes_topic) {
  if (relation.dropped) return;
  const std::shared_ptr<const StreamInfo> info = relation.stream;
  const std::string name = relation.name;
  if (!info || !info->is_listed()) {
    database.drop(relation);
    return;
  }
  const auto drop_named = [&](const std::string& helper) {
    if (const auto found = database.catalog().find(helper)) database.drop(*found);
  };
  for (const auto& [folded, other] : Catalog::Relations(database.catalog().streams())) {
    if (same_name(other->stream->subject, name)) database.drop(*other);
  }
  drop_named(name);
  drop_named(helper_name(Role::kRecords, name));
  drop_named(helper_name(Role::kInlet, name));
  const auto topic = database.catalog().find(topic_table_name(info->topic));
  const bool is_used = !users_of_topic(database.catalog(), info->topic).empty();
  if (!is_used && (deletes_topic || topic->next_row_id == 1)) database.drop(*topic);
}

}  // namespace freshet
