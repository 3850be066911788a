// A hypertable's chunks: the stretches of time, aligned to 1970 or to 0, in which it has rows.
#pragma once

#include "db/database.h"

namespace freshet {

inline constexpr std::string_view kChunkSchema = "_timescaledb_internal";

// The times of the chunks that lie wholly in [start, end).
TimeRange whole_chunks(const Relation& hypertable, std::optional<int64_t> start, std::optional<int64_t> end);
// Those in a range of whole chunks that have stored rows.
Result<std::vector<TimeRange>> list_chunks(const Relation& hypertable, TimeRange range);
// Without its schema.
std::string chunk_name(const Relation& hypertable, TimeRange chunk);
// Lets their rows expire, as one commit.
Status drop_chunks(Database& database, Relation& hypertable, TimeRange range, int64_t now);

// 1 for the text 'infinity', -1 for '-infinity', and otherwise 0.
int infinity_in(const Value& value);
// A bound that a user has given for a hypertable, in its ticks: a time, or an interval before now. The
// infinities are the ends of the integers, and NULL is none.
Result<std::optional<int64_t>> time_bound(const Relation& hypertable, const Value& bound, int64_t now);
// A length of time for it: an INTERVAL, or a BIGINT if its time is an integer.
Result<Value> length_for(const Relation& hypertable, const Value& length);
// Such a length before now. For integers, now is the greatest time that a raw row has had; before the first,
// there is none.
std::optional<int64_t> time_before_now(const Relation& hypertable, const Value& length, int64_t now);

}  // namespace freshet
