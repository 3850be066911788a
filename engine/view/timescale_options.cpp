#include "view/timescale_options.h"

#include "plan/views/rollup_plan.h"
#include "time/arithmetic.h"
#include "time/format.h"

namespace freshet {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

Result<Value> written_value(const ast::Expr& value) {
  switch (value.kind) {
    case ast::ExprKind::kBoolean: return Value::boolean(value.integer != 0);
    case ast::ExprKind::kInteger: return Value::integer(value.integer);
    case ast::ExprKind::kString: return Value::text(value.text);
    case ast::ExprKind::kCast: return written_value(value.arguments[0]);
    default:
      return fail(ErrorCode::kInvalid, "an option's value is a word, a whole number or text").at(value.span);
  }
}

// An interval, its text, or a number of the table's ticks; in ticks.
Result<int64_t> chunk_width_of(const Value& value, TimeScale scale) {
  const Result<Value> number =
      value.type().id() == TypeId::kInterval ? value : cast_value(value, TypeId::kInt64);
  int64_t width = 0;
  if (number && number->type().is_integer()) {
    width = number->as_integer();
  } else if (scale.is_integer()) {
    return fail(ErrorCode::kInvalid,
                "invalid interval type for an integer dimension: the width of its chunks is an integer");
  } else {
    TRY_ASSIGN(const Value length, cast_value(value, TypeId::kInterval));
    width = approximate_micros(length.as_interval());
  }
  if (width <= 0 || width > kWidestChunk)
    return fail(ErrorCode::kInvalid, "invalid interval: the width of chunks must be between 1 and ",
                kWidestChunk);
  return scale.tick_from(width);
}

}  // namespace

std::string_view timescale_option(const ast::Name& name) {
  for (const std::string_view prefix : {"timescaledb.", "tsdb."}) {
    if (name.text.starts_with(prefix)) return std::string_view(name.text).substr(prefix.size());
  }
  return {};
}

Result<Value> option_value(const ast::Option& option, const Type& type) {
  TRY_ASSIGN(const Value value, written_value(option.value));
  return located(cast_value(value, type), option.value.span);
}

Status apply_chunk_option(BindContext& context, const ast::Option& option, TimeScale scale,
                          Hypertable& hypertable) {
  const std::string_view name = timescale_option(option.name);
  if (name == "chunk_interval" || name == "chunk_time_interval") {
    TRY_ASSIGN(const Value width, written_value(option.value));
    TRY_ASSIGN(hypertable.chunk_width, located(chunk_width_of(width, scale), option.value.span));
  } else if (is_among(name, {"compress", "columnstore", "enable_columnstore"})) {
    TRY_ASSIGN(const Value enabled, option_value(option, TypeId::kBoolean));
    hypertable.compression = enabled.as_boolean();
    context.notices.emplace(kCompressionNotice);
  } else if (is_among(name,
                      {"segmentby", "orderby", "segment_by", "order_by", "sparse_index", "compress_segmentby",
                       "compress_orderby", "compress_chunk_interval", "compress_chunk_time_interval"})) {
    context.notices.emplace(kCompressionNotice);
  } else if (is_among(name, {"create_default_indexes", "create_group_indexes", "associated_schema",
                             "associated_table_prefix", "finalized", "invalidate_using"})) {
    context.notices.insert(concat(option.name.text, " has no effect"));
  } else {
    return fail(ErrorCode::kUnsupported, "unrecognized parameter ", excerpt(option.name.text))
        .at(option.name.span);
  }
  return {};
}

std::string chunk_options(const Relation& relation) {
  const TimeScale scale = relation.time_scale();
  const int64_t width = relation.hypertable->chunk_width;
  return concat(", tsdb.chunk_interval = ",
                scale.is_integer() ? concat(width) : quote(format_interval(chunk_interval(relation)), '\''),
                relation.hypertable->compression ? ", tsdb.columnstore" : "");
}

Interval chunk_interval(const Relation& relation) {
  const int64_t width = relation.hypertable->chunk_width;
  return interval_between(relation.time_scale().type() == TypeId::kDate
                              ? std::min(width, kWidestChunk / kMicrosPerDay) * kMicrosPerDay
                              : width,
                          0);
}

}  // namespace freshet
