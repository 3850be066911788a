// The TTL of a table with an ENGINE, by which each row expires on its own. Scans and writes pass over such
// rows at once, so removing them can wait.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

class Database;

Result<RowTtl> bind_row_ttl(BindContext& context, const Relation& table, const ast::Expr& expr);

// The times of the rows that have expired, if the oldest has for so long that it is worth a commit.
Result<std::optional<TimeRange>> overdue_rows(const Relation& table, int64_t now);
// When to ask again, if no row is written meanwhile.
std::optional<int64_t> next_overdue(const Relation& table, int64_t now);

// Removes the rows that have expired, if the relation has any. A replay leaves that to the log.
Status remove_expired_rows(Database& database, const Relation& relation);

}  // namespace freshet
