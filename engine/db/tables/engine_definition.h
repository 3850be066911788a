// Tables with an ENGINE: from a statement to its clauses as SQL, from those to their meaning, and back.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

// Gives a new table, which has its fields and no rows, the statement's engine and the rules of its columns.
// `text` is what the statement's spans point into.
Status define_engine(BindContext& context, Relation& table, const ast::CreateTable& statement,
                     std::string_view text);

// The rules of a column of such a table, which bind_engine() completes.
Result<ColumnRules> engine_column_rules(const ast::ColumnDefinition& column, std::string_view text);

// Works out all that follows from the SQL of the engine's clauses and of the columns' defaults. It is needed
// again whenever those or the columns change. Its errors have no position.
Status bind_engine(BindContext& context, Relation& table);

// Makes this the table's time column, and sorts its rows by it.
Status store_by_time(Relation& table, size_t column);

// Makes that SQL use a column's new name.
void rename_in_engine(Relation& table, std::string_view from, std::string_view to);

// The parts of a key or of a partition's value, which may be a tuple.
std::span<const ast::Expr> tuple_parts(const ast::Expr& expr);

// The parenthesised columns of any relation, as a table with an engine writes them.
std::string engine_columns_sql(const Relation& relation);
std::string engine_sql(const TableEngine::Clauses& clauses);

}  // namespace freshet
