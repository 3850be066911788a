// Rows in ClickHouse's formats.
#pragma once

#include "server/http/clickhouse/translation.h"
#include "session.h"

namespace freshet::cli {

// Commits all the rows or none, and gives their number. Throws Failure.
uint64_t insert_formatted(const Session& session, const FormattedInsert& insert,
                          const ClickHouseFormat& format);

}  // namespace freshet::cli
