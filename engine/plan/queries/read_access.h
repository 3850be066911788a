// Whether the user may read what a query names. Each does nothing unless the context checks reads.
#pragma once

#include "plan/expressions/typing.h"
#include "plan/plan.h"

namespace freshet {

// For a relation that the query names. `stored` has its rows: it is the same one, or the table that it writes
// to. Unless the user may read all of it, check_columns_read() decides later.
Status note_read(BindContext& context, const Relation& named, const Relation& stored, Span span);
// For the table that an UPDATE or a DELETE changes, of which it need not read anything.
void note_changed(BindContext& context, const Relation& table, Span span);
// Checks the stored columns that the plan's fields, and its choice of rows, depend on.
Status check_columns_read(const BindContext& context, const Plan& plan);
// The same for expressions whose leading columns are the table's.
Status check_columns_read(const BindContext& context, const Relation& table,
                          std::span<const Expression> values);
// Takes the errors of views that the user does not see out of the notices, as they may quote those views'
// sources.
void hide_warnings(BindContext& context);
// For the plan of a plain view, which reads what its maker could.
void vouch_for(Plan& plan);

// Gives only the rows that the user may see.
Result<Plan> scan_system_table(BindContext& context, const SystemTable& table, Span span);

}  // namespace freshet
