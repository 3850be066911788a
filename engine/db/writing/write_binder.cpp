#include "db/writing/write_binder.h"

#include "db/writing/table_writer.h"
#include "plan/expressions/exact_literals.h"
#include "plan/expressions/row_values.h"
#include "plan/queries/merged_rows.h"
#include "plan/queries/output_names.h"
#include "plan/queries/query_binder.h"
#include "plan/queries/read_access.h"
#include "plan/queries/star_binder.h"
#include "plan/queries/values_binder.h"

namespace freshet {
namespace {

// The queries within a write, which see its WITH.
struct WriteQueries {
  WriteQueries(BindContext& context, std::span<const ast::CommonTable> with)
      : used(with.size()), common{.tables = with, .used = &used}, subqueries(context, {&common}) {}

  std::vector<bool> used;
  CommonTables common;
  Subqueries subqueries;
};

Expression default_of(const Relation& table, size_t column, Span span) {
  Expression value = table.rules[column].default_value.value_or(
      Expression::constant(Value(value_type(table.fields[column].type))));
  value.move_to(span);
  return value;
}

// The value as the column stores it, or as its value type.
Result<Expression> assign(BindContext& context, const Relation& table, size_t column, Expression value,
                          const Type& type) {
  const Span span = value.span;
  if (value.is_constant() && value.value.is_null() && !table.rules[column].takes_null())
    return null_violation(table, column).at(span);
  Result<Expression> converted = convert(context, std::move(value), type, CastContext::kAssignment);
  if (!converted)
    return std::move(converted.error()).within(concat("column ", excerpt(table.fields[column].name)));
  return converted;
}

// Each cell is converted on its own, so a column may mix literals of several types.
Result<Plan> bind_inserted_values(BindContext& context, const Relation& table,
                                  std::span<const size_t> columns, const ast::Values& values,
                                  Subqueries& subqueries) {
  std::vector<Field> fields;
  for (const size_t column : columns) fields.push_back({"", value_type(table.fields[column].type)});
  const Scope scope{.subqueries = &subqueries};
  ValuesBuilder builder;
  for (const ast::ValuesRow& row : values.rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const ast::Expr& expr = row.values[i];
      TRY_ASSIGN(Expression cell, expr.kind == ast::ExprKind::kDefault
                                      ? default_of(table, columns[i], expr.span)
                                      : ExpressionBinder(context, scope, {.name = "VALUES"}).bind(expr));
      TRY_ASSIGN(cell, assign(context, table, columns[i], std::move(cell), fields[i].type));
      builder.add(std::move(cell));
    }
  }
  Plan rows = std::move(builder).finish(std::move(fields), values.rows.size());
  TRY(subqueries.lower_values(rows));
  return rows;
}

Scope scope_of(const Relation& table, const std::optional<ast::Name>& alias,
               Subqueries* subqueries = nullptr) {
  return {.table = alias ? alias->text : table.name,
          .fields = table.fields,
          .time_column = table.timestamp_column(),
          .subqueries = subqueries};
}

// Computes the MATERIALIZED columns that follow from the assigned ones. Rows that are merged stay so, as
// their keys cannot change.
Status complete_assignments(const Relation& table, std::span<const ast::Assignment> assignments,
                            std::vector<Expression>& values) {
  const std::vector<bool> assigned = assigned_columns(table, assignments);
  for (size_t i = 0; i < assigned.size(); ++i) {
    if (!assigned[i]) continue;
    if (table.engine->merges() && table.engine->is_keyed_by(i)) {
      return fail(ErrorCode::kInvalid, "cannot update ", excerpt(table.fields[i].name),
                  ", which is in a key by which rows merge")
          .at(assignments[0].column.span)
          .with_hint("delete the rows, and insert them with the new key");
    }
    if (!table.rules[i].materialized) continue;
    Expression value = *table.rules[i].fallback;
    substitute(value, values);
    values[i] = cast_to(std::move(value), table.fields[i].type);
  }
  return {};
}

// A value for each column, which is the old one unless it is set.
Result<std::vector<Expression>> bind_assignments(BindContext& context, const Relation& table,
                                                 const Scope& scope,
                                                 std::span<const ast::Assignment> assignments) {
  std::vector<Expression> values;
  values.reserve(table.fields.size());
  for (size_t i = 0; i < table.fields.size(); ++i)
    values.push_back(Expression::column(i, table.fields[i].type));
  std::vector<bool> assigned(table.fields.size());
  const ExpressionBinder binder(context, scope, {.name = "SET"});
  std::vector<Expression> row;
  for (const auto& [name, expr, place, width] : assignments) {
    TRY_ASSIGN(const auto named, table.written_columns({&name, 1}));
    const size_t column = named[0];
    if (assigned[column])
      return fail(ErrorCode::kInvalid, "column ", excerpt(name.text), " is set twice").at(name.span);
    assigned[column] = true;
    if (width != 0 && place == 0) {
      TRY_ASSIGN(row, bind_row(binder, expr, width));
    }
    TRY_ASSIGN(Expression value,
               expr.kind == ast::ExprKind::kDefault
                   ? table.rules[column].fallback.value_or(default_of(table, column, expr.span))
               : width != 0 ? row[place]
                            : binder.bind(expr));
    TRY_ASSIGN(values[column], assign(context, table, column, std::move(value), table.fields[column].type));
  }
  if (table.engine) TRY(complete_assignments(table, assignments, values));
  return values;
}

// The whole stored rows, with their ids, that an UPDATE or a DELETE is about. Those of its other tables
// follow, with one match for each stored row.
template <class Node>
Result<Source> matching_rows(BindContext& context, const std::shared_ptr<Relation>& table,
                             const Node& statement, Subqueries& subqueries) {
  Source rows{scan_with_ids(table), scope_of(*table, statement.alias, &subqueries)};
  note_changed(context, *table, statement.table.span);
  if (statement.from) {
    rows.scope.fields = rows.plan.fields;
    TRY_ASSIGN(Source others, bind_from(context, *statement.from, subqueries));
    TRY_ASSIGN(rows, bind_join(context, {.right = *statement.from}, std::move(rows), std::move(others), {},
                               statement.from->span));
  }
  if (statement.where) {
    TRY_ASSIGN(Expression condition,
               ExpressionBinder(context, rows.scope, {.name = "WHERE"}).bind_condition(*statement.where));
    TRY(subqueries.filter(rows.plan, terms_of(std::move(condition))));
  }
  if (statement.from) {
    TopStep one_each{list_of(column_at(rows.plan, table->fields.size()))};
    rows.plan = Plan::over(std::move(rows.plan), std::move(one_each));
  }
  return rows;
}

// The stored row, its id, and the proposed row, whose columns only `excluded` reaches.
Scope conflict_scope(const Relation& table, const std::optional<ast::Name>& alias) {
  Scope scope{.fields = table.fields};
  scope.fields.push_back({"", TypeId::kInt64});
  scope.origins.assign(scope.fields.size(), {alias ? alias->text : table.name});
  scope.fields.insert(scope.fields.end(), table.fields.begin(), table.fields.end());
  scope.origins.resize(scope.fields.size(), {"excluded", true});
  return scope;
}

}  // namespace

Result<std::vector<size_t>> target_columns(const Relation& table, std::span<const ast::Name> names,
                                           size_t supplied, Span span) {
  TRY_ASSIGN(auto columns, table.written_columns(names));
  if (supplied == columns.size()) return columns;
  return fail(ErrorCode::kInvalid, "INSERT has ", supplied, supplied == 1 ? " value" : " values", " for ",
              columns.size(), columns.size() == 1 ? " column" : " columns")
      .at(span)
      .with_hint(names.empty() && supplied < columns.size()
                     ? "name the columns; the others take their defaults"
                     : "");
}

Result<Plan> fit_to_table(BindContext& context, const Relation& table, std::span<const size_t> columns,
                          Plan rows, Span span) {
  std::vector<Expression> values;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    const auto source = static_cast<size_t>(std::ranges::find(columns, column) - columns.begin());
    Expression value = source < columns.size() ? Expression::column(source, rows.fields[source].type, span)
                                               : default_of(table, column, span);
    const auto* items = source < columns.size() ? rows.as<ProjectStep>() : nullptr;
    if (items != nullptr && is_written_for(items->expressions[source], table.fields[column].type) &&
        items->expressions[source].is_uniform())
      value = items->expressions[source];
    TRY_ASSIGN(values.emplace_back(),
               assign(context, table, column, std::move(value), table.fields[column].type));
  }
  return Plan::project(std::move(rows), std::move(values));
}

const ast::Values* plain_values(const ast::Query& query) {
  const bool plain = query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return plain ? std::get_if<ast::Values>(&query.body) : nullptr;
}

std::vector<bool> assigned_columns(const Relation& table, std::span<const ast::Assignment> assignments) {
  std::vector<bool> assigned(table.fields.size());
  for (const ast::Assignment& assignment : assignments)
    assigned[*table.find_column(assignment.column.text)] = true;
  const auto is_assigned = [&](const Expression& node) { return node.is_column() && assigned[node.index]; };
  for (size_t i = 0; i < assigned.size(); ++i) {
    if (table.rules[i].materialized) assigned[i] = table.rules[i].fallback->find(is_assigned) != nullptr;
  }
  return assigned;
}

Result<Plan> bind_insert(BindContext& context, const Relation& table, const ast::Insert& statement) {
  if (!statement.query)
    return fit_to_table(context, table, {}, Plan::of_values({}, ValueRows(1)), statement.table.span);
  const ast::Query& query = *statement.query;
  WriteQueries queries(context, statement.with);
  if (const ast::Values* values = plain_values(query)) {
    TRY_ASSIGN(const auto columns,
               target_columns(table, statement.columns, values->rows[0].values.size(), values->rows[0].span));
    TRY_ASSIGN(Plan rows, bind_inserted_values(context, table, columns, *values, queries.subqueries));
    return fit_to_table(context, table, columns, std::move(rows), query.span);
  }
  TRY_ASSIGN(Plan rows, bind_query(context, query, queries.subqueries.surroundings()));
  TRY_ASSIGN(const auto columns, target_columns(table, statement.columns, rows.fields.size(), query.span));
  return fit_to_table(context, table, columns, std::move(rows), query.span);
}

Result<Plan> bind_update(BindContext& context, const std::shared_ptr<Relation>& table,
                         const ast::Update& statement) {
  WriteQueries queries(context, statement.with);
  TRY_ASSIGN(Source rows, matching_rows(context, table, statement, queries.subqueries));
  TRY_ASSIGN(std::vector<Expression> values,
             bind_assignments(context, *table, rows.scope, statement.assignments));
  std::vector<Expression> outputs = rows.plan.columns();
  outputs.resize(table->fields.size() + 1);
  TRY(queries.subqueries.lower(rows.plan, values));
  if (context.checks_reads()) {
    std::vector<Expression> assigned;
    assigned.reserve(statement.assignments.size());
    for (const ast::Assignment& assignment : statement.assignments)
      assigned.push_back(values[*table->find_column(assignment.column.text)]);
    TRY(check_columns_read(context, Plan::project(rows.plan, std::move(assigned))));
  }
  std::ranges::move(values, std::back_inserter(outputs));
  return Plan::project(std::move(rows.plan), std::move(outputs));
}

Result<Plan> bind_delete(BindContext& context, const std::shared_ptr<Relation>& table,
                         const ast::Delete& statement) {
  WriteQueries queries(context, statement.with);
  TRY_ASSIGN(Source rows, matching_rows(context, table, statement, queries.subqueries));
  if (context.checks_reads()) TRY(check_columns_read(context, Plan::project(rows.plan, {})));
  keep_leading(rows.plan, table->fields.size() + 1);
  return std::move(rows.plan);
}

Result<Plan> bind_changed_rows(BindContext& context, const ast::Statement::Node& statement) {
  if (const auto* insert = std::get_if<ast::Insert>(&statement)) {
    TRY_ASSIGN(const auto table, insertable_table(context.catalog, insert->table));
    return bind_insert(context, *table, *insert);
  }
  if (const auto* update = std::get_if<ast::Update>(&statement)) {
    TRY_ASSIGN(const auto table, writable_table(context.catalog, update->table));
    return bind_update(context, table, *update);
  }
  const auto& removal = std::get<ast::Delete>(statement);
  TRY_ASSIGN(const auto table, writable_table(context.catalog, removal.table));
  return bind_delete(context, table, removal);
}

Result<std::vector<size_t>> bind_arbiters(const Relation& table, const ast::OnConflict& clause) {
  std::vector<size_t> columns;
  if (!clause.columns.empty()) {
    TRY_ASSIGN(columns, table.columns(clause.columns));
  }
  const bool names_key = clause.constraint || !columns.empty();
  std::vector<size_t> arbiters;
  for (size_t i = 0; i < table.keys.size(); ++i) {
    const UniqueKey& key = table.keys[i];
    if (!names_key || (clause.constraint ? same_name(clause.constraint->text, key.name)
                                         : std::ranges::is_permutation(columns, key.columns)))
      arbiters.push_back(i);
  }
  const bool updates = clause.action == ast::OnConflict::Action::kUpdate;
  if (arbiters.empty() && (names_key || updates)) {
    return fail(ErrorCode::kInvalid, "there is no unique constraint matching the ON CONFLICT specification")
        .at(clause.span)
        .with_hint("SHOW CREATE TABLE shows the keys");
  }
  if (updates && arbiters.size() > 1) {
    return fail(ErrorCode::kInvalid, "ON CONFLICT DO UPDATE must name a key, as the table has several")
        .at(clause.span)
        .with_hint("write ON CONFLICT (column, ...)");
  }
  return arbiters;
}

Status bind_conflict_update(BindContext& context, const Relation& table, const ast::Insert& statement,
                            ConflictRule& rule) {
  const Scope scope = conflict_scope(table, statement.alias);
  TRY_ASSIGN(rule.values, bind_assignments(context, table, scope, statement.on_conflict->assignments));
  for (const ast::Assignment& assignment : statement.on_conflict->assignments)
    TRY(check_columns_read(context, table, {&rule.values[*table.find_column(assignment.column.text)], 1}));
  if (const auto& where = statement.on_conflict->where) {
    TRY_ASSIGN(rule.condition, ExpressionBinder(context, scope, {.name = "WHERE"}).bind_condition(*where));
    TRY(check_columns_read(context, table, {&*rule.condition, 1}));
  }
  return {};
}

Result<std::vector<Expression>> bind_returning(BindContext& context, const Relation& table,
                                               const std::optional<ast::Name>& table_alias,
                                               std::span<const ast::SelectItem> items,
                                               std::vector<Field>& fields) {
  const Scope scope = scope_of(table, table_alias);
  const ExpressionBinder binder(context, scope, {.name = "RETURNING"});
  std::vector<Expression> values;
  for (const auto& [expr, alias] : items) {
    if (expr.kind == ast::ExprKind::kStar) {
      TRY_ASSIGN(auto columns, bind_star(binder, expr));
      for (auto& [name, value] : columns) {
        fields.push_back({name, value.type});
        values.push_back(std::move(value));
      }
      continue;
    }
    TRY_ASSIGN(Expression value, binder.bind(expr));
    const std::string name = value.is_column() ? scope.fields[value.index].name : natural_name(expr);
    fields.push_back({alias ? alias->text : name, value.type});
    values.push_back(std::move(value));
  }
  TRY(check_columns_read(context, table, values));
  return values;
}

}  // namespace freshet
