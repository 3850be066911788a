#include "db/tables/partition_ttl.h"

#include "time/arithmetic.h"

namespace freshet {
namespace {

using Unit = ast::PartitionUnit;

Result<Interval> lifetime_of(const TimeToLive& ttl) {
  return multiply_interval(length_of(ttl.unit), static_cast<double>(ttl.count));
}

bool is_multiple(const Interval& length, const Interval& partition) {
  if (partition.months != 0) return length.months != 0 && length.months % partition.months == 0;
  // Months are whole days.
  const auto micros = length.months != 0 ? kMicrosPerDay : fixed_micros(length);
  return micros && *micros % *fixed_micros(partition) == 0;
}

}  // namespace

Status check_partitioned(const Relation& table, std::string_view what, Span span) {
  if (table.partition_by != Unit::kNone) return {};
  return fail(ErrorCode::kInvalid, what, " needs a partitioned table")
      .at(span)
      .with_hint(table.engine ? "one with an ENGINE takes MODIFY TTL, and DROP PARTITION with a value" : "");
}

Result<TimeToLive> bind_ttl(const Relation& table, const ast::Duration& duration) {
  TRY(check_partitioned(table, "TTL", duration.span));
  const int steps = static_cast<int>(duration.unit) - static_cast<int>(ast::TimeUnit::kHour);
  const TimeToLive ttl{duration.count, static_cast<Unit>(static_cast<int>(Unit::kHour) + steps)};
  if (ttl.count == 0) return TimeToLive{};
  TRY_ASSIGN(const Interval length, located(lifetime_of(ttl), duration.span));
  if (is_multiple(length, length_of(table.partition_by))) return ttl;
  return fail(ErrorCode::kInvalid, "TTL must be an integer multiple of the partition size, which is one ",
              partition_name(table.partition_by))
      .at(duration.span);
}

Result<std::optional<TimeRange>> rows_past_ttl(const Relation& table, int64_t now) {
  if (table.rows.rows() == 0) return std::nullopt;
  const Result<int64_t> limit = lifetime_of(table.ttl).and_then([&](const Interval& length) {
    return subtract_interval(std::min(now, table.time_scale().micros_at(table.rows.newest_time())), length);
  });
  // It is before the earliest time that there is.
  if (!limit) return std::nullopt;
  return table.rows.times_within({.last = table.rows.shape().partition_at(*limit).start - 1});
}

std::optional<int64_t> next_expiry(const Relation& table, int64_t now) {
  const int64_t boundary = table.rows.shape().partitions->at(now).end;
  return table.rows.newest_time() >= table.time_scale().tick_from(boundary) ? std::optional(boundary)
                                                                            : std::nullopt;
}

}  // namespace freshet
