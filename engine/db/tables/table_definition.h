// Making tables, and putting definitions back into SQL.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

struct Execution;
struct Plan;

inline constexpr std::string_view kSymbolOptionsNotice =
    "CAPACITY, CACHE and INDEX have no effect: a SYMBOL's dictionary grows as needed";

// The type that a column of this type is stored as. Each SYMBOL gets its own dictionary.
Type stored_type(Memory& memory, const Type& type);

// A table with these columns and no rules, which is in no catalog yet.
std::shared_ptr<Relation> make_table(ColumnStore& store, std::string name, std::vector<Field> fields,
                                     std::optional<size_t> time_column, ast::PartitionUnit partition_by);

// The table that a statement describes, which is in no catalog yet. It has the columns that are written, or
// else the query's. The statement's spans point into the run's text.
Result<std::shared_ptr<Relation>> define_table(Execution& run, const ast::CreateTable& statement,
                                               const Plan* query);

// As ColumnRules::default_value, but with its spans.
Result<Expression> bind_default(BindContext& context, const ast::Expr& expr, const Type& type);
// `text` is what the definition's spans point into.
Result<ColumnRules> bind_rules(BindContext& context, const ast::ColumnDefinition& column, const Type& type,
                               std::string_view text);
// As PostgreSQL names it.
std::string usual_name(const Relation& table, const UniqueKey& key);
// Adds a key to a new table.
Status bind_key(Relation& table, const ast::KeyConstraint& key, BindContext& context);
// The same for one that is known to be sound. Its index is built when it is first needed.
void add_key(Relation& table, UniqueKey key);
Result<std::vector<size_t>> bind_dedup_keys(const Relation& table, std::span<const ast::Name> names);

std::string table_sql(const Relation& table);

}  // namespace freshet
