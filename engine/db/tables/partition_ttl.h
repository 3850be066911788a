// Which rows a TTL takes. A partition goes when its end <= min(clock, newest timestamp) - TTL.
#pragma once

#include "catalog/relation.h"

namespace freshet {

// Fails unless the table has partitions, which `what` needs.
Status check_partitioned(const Relation& table, std::string_view what, Span span);

// Fails unless it is a whole number of the table's partitions.
Result<TimeToLive> bind_ttl(const Relation& table, const ast::Duration& duration);

// The times of the rows that are due to go, if any are.
Result<std::optional<TimeRange>> rows_past_ttl(const Relation& table, int64_t now);

// When more may be due by the clock alone.
std::optional<int64_t> next_expiry(const Relation& table, int64_t now);

}  // namespace freshet
