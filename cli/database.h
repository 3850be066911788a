// The commonest calls of freshet.h. Each throws Failure.
#pragma once

#include <string_view>

#include "handles.h"

namespace freshet::cli {

struct Options;

// As the command needs it.
Database open_database(const Options& options);
// As admin.
Connection connect(freshet_db* db);

// Null if the text has no statement.
Statement prepare(freshet_connection* connection, std::string_view sql);
void bind_text(const Statement& statement, size_t index, std::string_view text);
Result run(const Statement& statement);
// For the program's own statements, whose rows are of no interest.
void execute(freshet_connection* connection, std::string_view sql);
// It fills in the options' size.
Subscription subscribe(freshet_statement* statement, freshet_subscribe_options options);

}  // namespace freshet::cli
