// Adding log events to an index, which is made and widened as they need.
#pragma once

#include "db/execution.h"
#include "format/event_batch.h"

namespace freshet {

// For the session that is writing. The events are one commit, and each new column is one before it.
Status ingest_events(Session& session, const Environment& environment, std::string_view index,
                     std::span<const LogEvent> events);

// Of a query that gives a text, and perhaps a source and a time, for each event.
Status ingest_query(Execution& run, const ast::Produce& statement);

// Gives the index that a new view's pipe query reads a column for each field that the query names, so that
// the view reads the same column before and after the field is first seen.
Status reserve_fields(Execution& run, const ast::Query& query);

// Fails for a change to an index's columns after which a field's values could be in two places.
Status check_index_alteration(const Relation& table, const ast::AlterTable& statement);

}  // namespace freshet
