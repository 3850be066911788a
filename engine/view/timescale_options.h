// The options that hypertables and continuous aggregates take.
#pragma once

#include "plan/expressions/typing.h"

namespace freshet {

// In microseconds, unless the time is an integer.
inline constexpr int64_t kWidestChunk = int64_t{1} << 61;

inline constexpr std::string_view kCompressionNotice =
    "compression settings have no effect: segments are always compressed when they are stored";

// What follows "timescaledb." or "tsdb." in its name; empty if it starts with neither.
std::string_view timescale_option(const ast::Name& name);
Result<Value> option_value(const ast::Option& option, const Type& type);

// Applies an option that hypertables and continuous aggregates share. Fails for any other.
Status apply_chunk_option(BindContext& context, const ast::Option& option, TimeScale scale,
                          Hypertable& hypertable);
// The width of its chunks, unless its time is an integer.
Interval chunk_interval(const Relation& relation);
// Those options as the relation has them, each after a comma.
std::string chunk_options(const Relation& relation);

}  // namespace freshet
