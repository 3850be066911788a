// What the statements for any view or table do about views that write to a table.
#pragma once

#include "db/execution.h"
#include "view/table_view.h"

namespace freshet {

Status alter_table_view(Execution& run, const TableView& view, const ast::AlterView& statement);

// Fails if such a view reads the relation, or writes to it, and would not work with the other catalog.
Status check_table_views(Execution& run, const Relation& changed, const Catalog& trial);

}  // namespace freshet
