// The statements that describe the catalog.
#include "db/access/authorization.h"
#include "db/execution.h"
#include "db/streams/stream_statements.h"
#include "db/tables/table_definition.h"
#include "plan/queries/query_binder.h"
#include "sql/parser.h"

namespace freshet {
namespace {

// A query or a system table counts as a view. Nothing is run.
Result<std::shared_ptr<Relation>> described(Execution& run, const ast::Describe& statement) {
  auto view = std::make_shared<Relation>();
  if (statement.query) {
    TRY_ASSIGN(Plan plan, bind_query(run.binding, *statement.query));
    view->fields = std::move(plan.fields);
    view->time_column = plan.time_column;
    return view;
  }
  const SystemTable* system = run.database.catalog().find_system_table(statement.name);
  if (system == nullptr) {
    TRY_ASSIGN(const auto named, run.database.catalog().get(statement.name));
    return named->target.empty() ? named : run.database.catalog().find(named->target);
  }
  view->fields = system->fields;
  return view;
}

// Neither a pipe query nor one at the limit of nesting can stand in parentheses.
std::string view_sql(std::string_view heading, std::string_view query) {
  std::string enclosed = concat(heading, " AS (\n", query, "\n);");
  if (parse_statement(enclosed)) return enclosed;
  return concat(heading, " AS\n", query, "\n;");
}

}  // namespace

Status execute(Execution& run, const ast::ShowCreate& statement) {
  const Database::Lock lock = run.database.lock_for_publishing();
  TRY(authorize(run, statement));
  TRY_ASSIGN(const auto relation, run.database.catalog().get(statement.name, statement.kind));
  const View* view = run.database.views().of(*relation);
  const std::string sql =
      relation->stream && !relation->stream->sql.empty() ? relation->stream->sql + ';'
      : relation->kind == ast::ObjectKind::kTable
          ? table_sql(*relation)
          : view_sql(view != nullptr ? view->definition().heading() : view_heading(*relation),
                     relation->query_sql);
  run.give({{"ddl", TypeId::kText}}, {{Value::text(sql)}});
  return {};
}

Status execute(Execution& run, const ast::ShowTables& /*statement*/) {
  const Database::Lock lock = run.database.lock_for_publishing();
  ValueRows rows;
  for (const auto& [folded, relation] : run.database.catalog().relations())
    if (!is_inner_table(*relation) && !relation->has_role(StreamInfo::Role::kStream) &&
        run.session.access().sees(folded))
      rows.push_back({Value::text(relation->name)});
  run.give({{"table_name", TypeId::kText}}, rows);
  return {};
}

Status execute(Execution& run, const ast::Describe& statement) {
  const Database::Lock lock = run.database.lock_for_publishing();
  TRY_ASSIGN(const auto relation, described(run, statement));
  if (relation->stream && relation->stream->is_listed()) {
    describe_stream(run, *relation, statement.extended);
    return {};
  }
  ValueRows rows;
  for (size_t i = 0; i < relation->shown_fields().size(); ++i) {
    if (relation->listed && !run.session.access().sees(statement.name.name.text, relation->fields[i].name))
      continue;
    const ColumnRules rules =
        i < relation->rules.size() ? relation->rules[i] : ColumnRules{.not_null = i == relation->time_column};
    rows.push_back({Value::text(relation->fields[i].name), Value::text(relation->fields[i].type.name()),
                    Value::boolean(!rules.not_null),
                    !rules.default_sql.empty() ? Value::text(rules.default_sql) : Value(TypeId::kText),
                    Value::boolean(i == relation->time_column && !relation->engine)});
  }
  run.give({{"column", TypeId::kText},
            {"type", TypeId::kText},
            {"nullable", TypeId::kBoolean},
            {"default", TypeId::kText},
            {"designated", TypeId::kBoolean}},
           rows);
  return {};
}

}  // namespace freshet
