// From a query's syntax tree to its logical plan.
#pragma once

#include "plan/queries/join_binder.h"
#include "plan/queries/subqueries.h"

namespace freshet {

// The CTEs in sight: those of one WITH, and those around it.
struct CommonTables {
  std::span<const ast::CommonTable> tables;
  const CommonTables* outer = nullptr;
  // Of the query that has the WITH.
  Correlation* correlation = nullptr;
  // A flag for each table.
  std::vector<bool>* used = nullptr;
};

// The plan follows the query's clauses one for one; optimize() comes after.
Result<Plan> bind_query(BindContext& context, const ast::Query& query, const Surroundings& around = {});

// The query of any kind of view, in that view's dialect.
Result<Plan> bind_view_query(BindContext& context, const Relation& view, const Surroundings& around = {});

// The FROM of an UPDATE, or the USING of a DELETE. The caller is to check_columns_read().
Result<Source> bind_from(BindContext& context, const ast::TableRef& table, Subqueries& subqueries);

// Leaves the columns that a view had when it was made, as a `*` in its query may give more by now.
Result<Plan> keep_defined_columns(const Relation& view, Plan plan);

// Renames the leading fields.
Status rename_fields(Plan& plan, std::span<const ast::Name> names);

}  // namespace freshet
