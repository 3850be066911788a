#include "view/table_view.h"

#include "plan/queries/query_binder.h"
#include "plan/views/maintainable.h"

namespace freshet {

void TableView::redefine(ViewDefinition definition) {
  output().query = definition.output->query;
  output().query_sql = definition.output->query_sql;
  definition.output = definition_.output;
  definition_ = std::move(definition);
}

void TableView::show(bool paused, const std::string& error, uint64_t version) {
  progress_.paused = paused;
  progress_.error = error.empty() || paused ? std::nullopt : std::optional(error);
  progress_.version = version;
  publish();
}

Result<ViewDefinition> unbound_definition(const ast::CreateTableView& statement, std::string_view text) {
  ViewDefinition view{make_view_relation(statement.name.name.text, ast::ObjectKind::kMaterializedView,
                                         statement.query, text_at(text, statement.query_text))};
  Relation& output = *view.output;
  output.dialect = ast::Dialect::kClickHouse;
  output.target = statement.to ? statement.to->name.text : concat(kInnerTablePrefix, output.name);
  view.target = {.has_own_table = !statement.to};
  if (!statement.to && statement.table_text.known())
    view.target->table_sql = text_at(text, statement.table_text);
  if (statement.refresh) {
    TRY_ASSIGN(view.target->schedule, RefreshSchedule::of(*statement.refresh, text));
  }
  return view;
}

std::string table_view_heading(const ViewDefinition& view) {
  const TargetClauses& clauses = *view.target;
  std::string sql = concat("CREATE MATERIALIZED VIEW ", quote(view.output->name, '\''));
  if (clauses.schedule) sql += concat('\n', clauses.schedule->sql());
  if (!clauses.has_own_table) return concat(sql, "\nTO ", quote(view.output->target, '"'));
  // Without any clause it would be another kind of view.
  if (clauses.table_sql.empty()) return clauses.schedule ? sql : sql + " POPULATE";
  return concat(sql, '\n', clauses.table_sql);
}

Result<Plan> bind_view_query(BindContext& context, const ViewDefinition& view) {
  context.dialect = view.output->dialect;
  return bind_query(context, *view.output->query);
}

Result<std::vector<size_t>> match_columns(const Plan& query, const Relation& table) {
  TRY(check_stored_fields(query.fields, {}));
  std::vector<size_t> columns;
  for (const Field& field : query.fields) {
    const std::optional<size_t> column = table.find_column(field.name);
    if (!column) {
      return fail(ErrorCode::kNotFound, "SELECT query outputs column with name ", excerpt(field.name),
                  ", which is not found in the target table")
          .with_hint("columns match by name: give it one of the table's with AS");
    }
    columns.push_back(*column);
  }
  return columns;
}

Status link_table_view(BindContext& context, ViewDefinition& view, const Relation& table) {
  context.relations_read.clear();
  TRY_ASSIGN(Plan query, bind_view_query(context, view));
  TRY(check_same_for_all_users(query));
  view.reads = context.relations_read;
  view.reads.insert(fold_name(table.name));
  TRY_ASSIGN(const std::vector<size_t> columns, match_columns(query, table));
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = table.fields[columns[i]];
    if (auto cast = bind_cast(query.fields[i].type, value_type(field.type), CastContext::kAssignment); !cast)
      return std::move(cast.error()).within(concat("column ", excerpt(field.name)));
  }
  if (view.target->schedule) return {};
  const Plan* leftmost = &query;
  while (!leftmost->inputs.empty()) leftmost = leftmost->inputs.data();
  const auto* scan = leftmost->as<ScanStep>();
  if (scan == nullptr || scan->relation->kind != ast::ObjectKind::kTable) {
    return fail(ErrorCode::kInvalid,
                "an insert-triggered view must start its FROM with a table, whose inserts trigger it")
        .with_hint("with REFRESH, or without TO and ENGINE, a materialized view can read anything");
  }
  view.target->trigger = fold_name(scan->relation->name);
  return {};
}

}  // namespace freshet
