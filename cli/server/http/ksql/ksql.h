// ksqlDB's REST API. Everything here throws Failure.
#pragma once

#include "server/http/call.h"
#include "server/http/type_tree.h"

namespace freshet::cli {

Reply run_ksql(Call& call);
Reply stream_query(Call& call);
Reply close_query(Call& call);

// What the routes share.

// Puts the call's session in the dialect, and applies the properties that the body has under that name. Gives
// the value of auto.offset.reset, or "".
std::string start_ksql_session(Call& call, JsonView body, std::string_view properties_name);
Json ksql_error(const Refusal& refusal);

// As in ARRAY<STRING>.
std::string ksql_type_name(const TypeTree& type);
// As DESCRIBE gives it.
Json ksql_schema(const TypeTree& type);

// The members of an entity, after its "@type", for each statement that describes the catalog.
Json::Members list_streams(const Session& session);
Json::Members list_tables(const Session& session);
Json::Members list_queries(const Session& session);
Json::Members list_topics(const Session& session);
Json::Members describe_source(const Session& session, const std::string& name);

// A query that was sent to /ksql.
inline constexpr const char* kQueryAtWrongRoute = "QUERY_ENDPOINT";

}  // namespace freshet::cli
