// What other statements need to know of streams.
#pragma once

#include "db/execution.h"

namespace freshet {

// Whether a CREATE TABLE ... AS or an INSERT without EMIT is a persistent query all the same. Under either
// lock.
bool implies_emit(Execution& run, const ast::CreateTable& statement);
bool implies_emit(Execution& run, const ast::Insert& statement);
// Runs the statement as if it ended with EMIT CHANGES, which is how it is then stored.
Status execute_with_emit(Execution& run);

// Gives each relation of records that lacks them its topic and its job. It comes after the log.
void complete_streams(Database& database);
// The views that have yet to give a topic the changes of the tables that write to it. Each has been seeded.
Result<std::vector<std::unique_ptr<View>>> missing_change_views(Execution& run, const Catalog& catalog,
                                                                std::string_view topic);

// Comes before a DROP is logged, for each relation that it names.
Status prepare_stream_drop(Execution& run, const Relation& relation, const ast::Drop& statement);
// Drops any relation, with its helpers and with a topic that nothing has used.
void drop_with_helpers(Database& database, Relation& relation, bool deletes_topic);

// freshet_streams, freshet_queries and freshet_topics.
std::vector<SystemTable> stream_tables(const Database& database);
void describe_stream(Execution& run, const Relation& relation, bool extended);

}  // namespace freshet
