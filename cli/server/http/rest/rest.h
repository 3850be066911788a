// The routes under /api/v1, which docs/openapi.json describes. Each throws Failure.
#pragma once

#include "server/http/call.h"

namespace freshet::cli {

Reply ingest_events(Call& call);
Reply ingest_lines(Call& call);
Reply query_logs(Call& call);

Reply list_views(Call& call);
Reply create_view(Call& call);
Reply show_view(Call& call);
Reply change_view(Call& call);
Reply delete_view(Call& call);
Reply show_backfill(Call& call);
Reply start_backfill(Call& call);

Reply run_statements(Call& call);
Reply open_session(Call& call);
Reply close_session(Call& call);
Reply run_on_console(Call& call);

Reply subscribe_by_url(Call& call);
Reply subscribe_by_body(Call& call);
Reply subscribe_to_view(Call& call);

Reply show_health(Call& call);
Reply show_metrics(Call& call);

// What the routes share.

Refusal no_such_view(const std::string& name);

// {"data": ..., "meta": ...}. The latter gets the time taken and the notices.
Reply data_reply(Call& call, const Json& data, int status = 200, Json::Members meta = {});
Json meta_of(Call& call, Json::Members meta);
// What the meta of a result says about its query.
Json::Members query_meta(const freshet_result* result);
// {"error": ...}
Json error_of(const Refusal& refusal);

// The member `q` or `query`.
std::string pipe_query_of(JsonView body);
// Binds as many of the member `params` as the statement takes, and gives how many there are.
size_t bind_parameters(const Statement& statement, const std::optional<JsonView>& parameters);
// The current row, as an array.
void append_json_array(freshet_result* result, std::string& text);
Json column_names(const freshet_result* result, size_t first = 0);
Json column_types(const freshet_result* result, size_t first = 0);

}  // namespace freshet::cli
