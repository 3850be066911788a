// DuckDB and ClickHouse, which peers/main.py runs in a process of their own.
#pragma once

#include <optional>

#include "workload.h"

namespace bench {

// `side` is "duckdb" or "clickhouse", and `job` is a function of the script and its arguments. Gives the
// job's numbers, or nothing if --only leaves the peer out, or if it is not installed, which this reports.
std::optional<Figures> run_peer(const std::string& side, const std::vector<std::string>& job);

}  // namespace bench
