// INSERT, UPDATE and DELETE.
#include "db/execution.h"
#include "plan/query_binder.h"

namespace freshet {
namespace {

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
  if (value.is_constant() && value.value.is_null() && table.rules[column].not_null)
    return null_violation(table, column).at(span);
  Result<Expression> converted = convert(context, std::move(value), type, CastContext::kAssignment);
  if (!converted)
    return std::move(converted.error()).within(concat("column ", excerpt(table.fields[column].name)));
  return converted;
}

Result<std::vector<size_t>> target_columns(const Relation& table, std::span<const ast::Name> names,
                                           size_t supplied, Span span) {
  TRY_ASSIGN(auto columns, table.columns(names));
  if (supplied == columns.size()) return columns;
  return fail(ErrorCode::kInvalid, "INSERT has ", supplied, supplied == 1 ? " value" : " values", " for ",
              columns.size(), columns.size() == 1 ? " column" : " columns")
      .at(span)
      .with_hint(names.empty() && supplied < columns.size()
                     ? "name the columns; the others take their defaults"
                     : "");
}

// Each cell is converted on its own, so a column may mix literals of several types.
Result<Plan> bind_inserted_values(BindContext& context, const Relation& table,
                                  std::span<const size_t> columns, const ast::Values& values) {
  std::vector<Field> fields;
  for (const size_t column : columns) fields.push_back({"", value_type(table.fields[column].type)});
  ValuesBuilder builder;
  for (const ast::ValuesRow& row : values.rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const ast::Expr& expr = row.values[i];
      TRY_ASSIGN(Expression cell, expr.kind == ast::ExprKind::kDefault
                                      ? default_of(table, columns[i], expr.span)
                                      : bind_standalone(context, expr, "VALUES"));
      TRY_ASSIGN(cell, assign(context, table, columns[i], std::move(cell), fields[i].type));
      builder.add(std::move(cell));
    }
  }
  return std::move(builder).finish(std::move(fields), values.rows.size());
}

// Puts the rows into the table's columns and types.
Result<Plan> fit_to_table(BindContext& context, const Relation& table, std::span<const size_t> columns,
                          Plan rows, Span span) {
  std::vector<Expression> values;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    const auto source = static_cast<size_t>(std::ranges::find(columns, column) - columns.begin());
    Expression value = source < columns.size() ? Expression::column(source, rows.fields[source].type, span)
                                               : default_of(table, column, span);
    TRY_ASSIGN(values.emplace_back(),
               assign(context, table, column, std::move(value), table.fields[column].type));
  }
  return Plan::project(std::move(rows), std::move(values));
}

const ast::Values* plain_values(const ast::Query& query) {
  const bool plain = query.with.empty() && query.order_by.empty() && !query.limit && !query.offset;
  return plain ? std::get_if<ast::Values>(&query.body) : nullptr;
}

Result<Plan> bind_insert(BindContext& context, const Relation& table, const ast::Insert& statement) {
  if (!statement.query)
    return fit_to_table(context, table, {}, Plan::of_values({}, ValueRows(1)), statement.table.span);
  const ast::Query& query = *statement.query;
  if (const ast::Values* values = plain_values(query)) {
    TRY_ASSIGN(const auto columns,
               target_columns(table, statement.columns, values->rows[0].values.size(), values->rows[0].span));
    TRY_ASSIGN(Plan rows, bind_inserted_values(context, table, columns, *values));
    return fit_to_table(context, table, columns, std::move(rows), query.span);
  }
  TRY_ASSIGN(Plan rows, bind_query(context, query));
  TRY_ASSIGN(const auto columns, target_columns(table, statement.columns, rows.fields.size(), query.span));
  return fit_to_table(context, table, columns, std::move(rows), query.span);
}

// The whole stored rows, with their ids, for which the condition holds.
Result<Plan> matching_rows(const ExpressionBinder& binder, const std::shared_ptr<Relation>& table,
                           const std::optional<ast::Expr>& where) {
  Plan rows = Plan::scan(table);
  rows.as<ScanStep>()->columns.push_back(table->rows.shape().id_column());
  rows.fields.push_back({"", TypeId::kInt64});
  if (!where) return rows;
  TRY_ASSIGN(Expression condition, binder.bind_condition(*where));
  return Plan::over(std::move(rows), FilterStep{std::move(condition)});
}

Scope scope_of(const Relation& table, const std::optional<ast::Name>& alias) {
  return {alias ? alias->text : table.name, table.fields, table.time_column};
}

// The stored row, then its new values.
Result<Plan> bind_update(BindContext& context, const std::shared_ptr<Relation>& table,
                         const ast::Update& statement) {
  const Scope scope = scope_of(*table, statement.alias);
  TRY_ASSIGN(Plan rows, matching_rows({context, scope, {.name = "WHERE"}}, table, statement.where));
  std::vector<Expression> outputs = rows.columns();
  const size_t first_value = outputs.size();
  for (size_t i = 0; i < table->fields.size(); ++i)
    outputs.push_back(Expression::column(i, table->fields[i].type));
  std::vector<bool> assigned(table->fields.size());
  for (const auto& [name, expr] : statement.assignments) {
    TRY_ASSIGN(const size_t column, table->column(name));
    if (assigned[column])
      return fail(ErrorCode::kInvalid, "column ", excerpt(name.text), " is set twice").at(name.span);
    assigned[column] = true;
    TRY_ASSIGN(Expression value, expr.kind == ast::ExprKind::kDefault
                                     ? default_of(*table, column, expr.span)
                                     : ExpressionBinder(context, scope, {.name = "SET"}).bind(expr));
    TRY_ASSIGN(outputs[first_value + column],
               assign(context, *table, column, std::move(value), table->fields[column].type));
  }
  return Plan::project(std::move(rows), std::move(outputs));
}

// Binds the statement's rows, unless those of its last run will do.
template <class Bind>
Status prepare_write(Execution& run, const ast::QualifiedName& name, const Bind& bind) {
  if (run.bound_version == run.database.catalog().version()) return {};
  TRY_ASSIGN(const auto table, writable_table(run.database.catalog(), name));
  TRY_ASSIGN(Plan plan, bind(table));
  run.prepare(std::move(plan));
  run.writer.emplace(run.database, run.runtime, table);
  return {};
}

// Gives `write` each batch, and an empty one at the end.
Status write_batches(Execution& run, const std::function<Status(const Batch&)>& write) {
  run.open();
  TRY_ASSIGN(run.rows_changed, run.writer->transact([&]() -> Status {
    for (Batch batch{{}, 1}; batch.rows != 0;) {
      TRY_ASSIGN(batch, run.pipeline->next());
      TRY(write(batch));
    }
    return {};
  }));
  return {};
}

}  // namespace

Status execute(Execution& run, const ast::Insert& statement) {
  TRY(prepare_write(run, statement.table,
                    [&](const auto& table) { return bind_insert(run.binding, *table, statement); }));
  // VALUES is one batch, and draining its pipeline leaves that batch alone.
  const bool alone = !statement.query || plain_values(*statement.query) != nullptr;
  return write_batches(run, [&](const Batch& batch) { return run.writer->insert(batch, alone); });
}

Status execute(Execution& run, const ast::Update& statement) {
  TRY(prepare_write(run, statement.table,
                    [&](const auto& table) { return bind_update(run.binding, table, statement); }));
  const Relation& table = run.writer->table();
  const bool sets_key = std::ranges::any_of(statement.assignments, [&](const ast::Assignment& assignment) {
    return std::ranges::find(table.dedup_keys, table.find_column(assignment.column.text)) !=
           table.dedup_keys.end();
  });
  return write_batches(run, [&](const Batch& batch) -> Status {
    if (batch.rows == 0) return sets_key ? run.writer->check_unique_keys() : Status();
    const size_t width = table.fields.size();
    return run.writer->update({batch.columns.first(width + 1), batch.rows},
                              {batch.columns.last(width), batch.rows});
  });
}

Status execute(Execution& run, const ast::Delete& statement) {
  TRY(prepare_write(run, statement.table, [&](const auto& table) {
    return matching_rows({run.binding, scope_of(*table, statement.alias), {.name = "WHERE"}}, table,
                         statement.where);
  }));
  const RowShape& shape = run.writer->table().rows.shape();
  return write_batches(run, [&](const Batch& batch) { return run.writer->remove(shape.positions(batch)); });
}

Result<uint64_t> fill_table(Execution& run, std::shared_ptr<Relation> table, Plan rows) {
  TRY_ASSIGN(const auto columns, target_columns(*table, {}, rows.fields.size(), {}));
  TRY_ASSIGN(Plan plan, fit_to_table(run.binding, *table, columns, std::move(rows), {}));
  run.prepare(std::move(plan));
  run.bound_version = 0;
  run.writer.emplace(run.database, run.runtime, std::move(table));
  TRY(write_batches(run, [&](const Batch& batch) { return run.writer->insert(batch); }));
  return run.rows_changed;
}

}  // namespace freshet
