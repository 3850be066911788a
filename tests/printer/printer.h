// Printing a syntax tree as SQL, to check that parsing that gives the same tree.
#pragma once

#include <string>

#include "sql/ast.h"

namespace freshet::printer {

// Made from the tree alone. A pipe query becomes the SELECTs that it stands for.
//
// Fails for these parts of a pipe query, which SQL cannot say: `rename`, a pattern in `table` or `fields`,
// the assignment of a field with capitals, a name that is empty or holds a zero byte, and a call of a
// function whose name SQL reads in its own way. Grouping sets are written out one by one, so it also fails
// for those within a key of others, and if they or a pipe query would nest too deeply.
Result<std::string> to_sql(const ast::Statement& statement);

// Every member of every node, so that two trees are the same if their outlines are. It leaves out only:
// - positions, and the notices of clauses that are not in the tree;
// - whether a name was in quotes, if the printer must quote it;
// - whether grouping sets share a key or each have a copy;
// - that a query is a pipe query, and reads the newest events first;
// - the dialect beside a LIMIT BY, which in SQL is always ClickHouse's and in a pipe query is not.
std::string outline(const ast::Statement& statement);
std::string outline(const ast::Select& select);

// What goes wrong when the statement is printed and parsed again. Empty if nothing does, or to_sql() fails.
std::string round_trip_fault(const ast::Statement& statement);

}  // namespace freshet::printer
