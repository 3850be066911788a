#include "db/continuous/chunks.h"

#include "time/arithmetic.h"

namespace freshet {
namespace {

int64_t chunk_start(const Relation& hypertable, int64_t time) {
  return saturated_sum(time, -floor_mod(time, hypertable.hypertable->chunk_width));
}

Result<int64_t> time_for(const Relation& hypertable, const Value& time) {
  const TimeScale scale = hypertable.time_scale();
  if (!time.type().is_text() &&
      (time.type().is_integer() != scale.is_integer() || time.type().layout() != Layout::kInteger)) {
    return fail(ErrorCode::kInvalid, "invalid time argument type ", time.type().name(), ": the time of ",
                quote(hypertable.name, '"'), " is ", hypertable.fields[*hypertable.time_column].type.name());
  }
  TRY_ASSIGN(const Value tick, cast_value(time, scale.is_integer() ? TypeId::kInt64 : scale.type()));
  return tick.as_integer();
}

}  // namespace

TimeRange whole_chunks(const Relation& hypertable, std::optional<int64_t> start, std::optional<int64_t> end) {
  if (start == INT64_MIN) start.reset();
  if (end == INT64_MAX) end.reset();
  return {start ? chunk_start(hypertable, saturated_sum(*start, hypertable.hypertable->chunk_width - 1))
                : INT64_MIN,
          end ? saturated_sum(chunk_start(hypertable, *end), -1) : INT64_MAX};
}

Result<std::vector<TimeRange>> list_chunks(const Relation& hypertable, TimeRange range) {
  const RowSet& stored = hypertable.rollup_state ? hypertable.rollup_state->stored : hypertable.rows;
  std::vector<TimeRange> chunks;
  while (range.first <= range.last) {
    TRY_ASSIGN(const auto rest, stored.times_within(range));
    if (!rest) break;
    const int64_t start = chunk_start(hypertable, rest->first);
    range.first = start + hypertable.hypertable->chunk_width;
    chunks.push_back({start, range.first - 1});
  }
  return chunks;
}

std::string chunk_name(const Relation& hypertable, TimeRange chunk) {
  const int64_t number = chunk.first / hypertable.hypertable->chunk_width;
  return concat("_hyper_", hypertable.hypertable->id, '_', number < 0 ? "m" : "", std::abs(number), "_chunk");
}

Status drop_chunks(Database& database, Relation& hypertable, TimeRange range, int64_t now) {
  if (range.first > range.last) return {};
  if (hypertable.rollup_state) {
    // Buckets that are yet to come have not been dropped.
    if (range.last == INT64_MAX)
      range.last = saturated_sum(
          chunk_start(hypertable,
                      std::max(hypertable.rollup->root().rows.newest_time(), hypertable.rows.newest_time())),
          hypertable.hypertable->chunk_width - 1);
    const bool is_news = range.first <= range.last && !hypertable.rollup_state->dropped.contains(range);
    return is_news ? database.expire(hypertable, {&range, 1}, now) : Status();
  }
  TRY_ASSIGN(const auto times, hypertable.rows.times_within(range));
  return times ? database.expire(hypertable, {&*times, 1}, now) : Status();
}

int infinity_in(const Value& value) {
  const std::string_view text = !value.is_null() && value.type().is_text() ? value.as_text() : "";
  if (same_name(text, "-infinity")) return -1;
  return same_name(text, "infinity") || same_name(text, "+infinity") ? 1 : 0;
}

Result<std::optional<int64_t>> time_bound(const Relation& hypertable, const Value& bound, int64_t now) {
  if (bound.is_null()) return std::nullopt;
  if (const int sign = infinity_in(bound); sign != 0) return sign < 0 ? INT64_MIN : INT64_MAX;
  Result<int64_t> time = time_for(hypertable, bound);
  if (time) return *time;
  const Result<Value> age = length_for(hypertable, bound);
  if (!age || hypertable.time_scale().is_integer()) return std::move(time.error());
  return time_before_now(hypertable, *age, now);
}

Result<Value> length_for(const Relation& hypertable, const Value& length) {
  const bool is_integer = hypertable.time_scale().is_integer();
  if (length.type().is_text() ||
      (is_integer ? length.type().is_integer() : length.type().id() == TypeId::kInterval))
    return cast_value(length, is_integer ? TypeId::kInt64 : TypeId::kInterval);
  return fail(ErrorCode::kInvalid, "invalid value of type ", length.type().name(), ": for ",
              quote(hypertable.name, '"'), " a length of time is ",
              is_integer ? "an integer" : "an INTERVAL");
}

std::optional<int64_t> time_before_now(const Relation& hypertable, const Value& length, int64_t now) {
  if (!hypertable.time_scale().is_integer()) {
    const int64_t beyond = approximate_micros(length.as_interval()) > 0 ? kMinTimestamp : kMaxTimestamp;
    return hypertable.time_scale().tick_from(subtract_interval(now, length.as_interval()).value_or(beyond) +
                                             1) -
           1;
  }
  const Relation& raw = hypertable.rollup ? hypertable.rollup->root() : hypertable;
  const int64_t greatest = std::max(raw.hypertable->greatest_time, raw.rows.newest_time());
  if (greatest == INT64_MIN) return std::nullopt;
  return saturated_sum(greatest, -std::max(length.as_integer(), -INT64_MAX));
}

}  // namespace freshet
