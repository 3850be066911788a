// From INSERT, UPDATE and DELETE to the plans of the rows that they give a TableWriter.
#pragma once

#include "db/writing/conflicts.h"
#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// The columns that an INSERT fills. Fails unless there are as many as it supplies values for.
Result<std::vector<size_t>> target_columns(const Relation& table, std::span<const ast::Name> names,
                                           size_t supplied, Span span);
// Puts rows for those columns into the table's columns and types.
Result<Plan> fit_to_table(BindContext& context, const Relation& table, std::span<const size_t> columns,
                          Plan rows, Span span);
// Null unless the query is VALUES and nothing else.
const ast::Values* plain_values(const ast::Query& query);
// A flag for each column: whether it is set, or is MATERIALIZED from one that is.
std::vector<bool> assigned_columns(const Relation& table, std::span<const ast::Assignment> assignments);

// Gives the table's columns.
Result<Plan> bind_insert(BindContext& context, const Relation& table, const ast::Insert& statement);
// Gives the stored row with its id, and then its new values.
Result<Plan> bind_update(BindContext& context, const std::shared_ptr<Relation>& table,
                         const ast::Update& statement);
// Gives the stored row with its id.
Result<Plan> bind_delete(BindContext& context, const std::shared_ptr<Relation>& table,
                         const ast::Delete& statement);
// Whichever of those three the statement is.
Result<Plan> bind_changed_rows(BindContext& context, const ast::Statement::Node& statement);

// As ConflictRule::arbiters.
Result<std::vector<size_t>> bind_arbiters(const Relation& table, const ast::OnConflict& clause);
// Gives the rule the values and the condition of DO UPDATE.
Status bind_conflict_update(BindContext& context, const Relation& table, const ast::Insert& statement,
                            ConflictRule& rule);

// Values over the table's columns. Each adds one to `fields`.
Result<std::vector<Expression>> bind_returning(BindContext& context, const Relation& table,
                                               const std::optional<ast::Name>& table_alias,
                                               std::span<const ast::SelectItem> items,
                                               std::vector<Field>& fields);

}  // namespace freshet
