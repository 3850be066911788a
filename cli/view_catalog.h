// What the command mv and the server's routes both know about views. Everything here throws Failure.
#pragma once

#include "endpoint.h"
#include "failure.h"

namespace freshet::cli {

// A query with a row for each view. Its columns are name, kind, status, query (as it was typed), retention
// (as in 90d), version, rows, state_bytes, lag_commits, progress, error and source.
std::string views_sql();
// The same for the view of that name, if there is one.
std::string view_sql(const std::string& name);

// With the status FRESHET_NOT_FOUND.
Failure missing_view(const std::string& name);

// What comes before the query of a new view.
std::string view_heading(const std::string& name, const std::optional<std::string>& retention, bool replaces);

// The view, which must exist, and then those that read it, directly or not.
std::vector<std::string> with_dependents(const Endpoint& endpoint, const std::string& name);

// The statement that drops a view that exists.
std::string drop_view_sql(const Endpoint& endpoint, const std::string& name, bool cascades);

}  // namespace freshet::cli
