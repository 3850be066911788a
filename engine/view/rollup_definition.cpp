#include "view/rollup_definition.h"

#include "plan/views/rollup_plan.h"
#include "time/arithmetic.h"
#include "time/format.h"

namespace freshet {
namespace {

constexpr int64_t kRawChunksPerChunk = 10;
// In microseconds, unless the time is an integer.
constexpr int64_t kWidestChunk = int64_t{1} << 61;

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

ast::QueryPtr with_bucket_column(const ast::QueryPtr& query) {
  const auto is_bucket = [](const ast::Expr& expr) {
    return expr.kind == ast::ExprKind::kCall && expr.text == "time_bucket";
  };
  const auto* select = std::get_if<ast::Select>(&query->body);
  if (select == nullptr || std::ranges::any_of(select->items, is_bucket, &ast::SelectItem::expression))
    return query;
  const auto key = std::ranges::find_if(select->group_by, is_bucket);
  if (key == select->group_by.end()) return query;
  auto whole = std::make_shared<ast::Query>(*query);
  std::get<ast::Select>(whole->body).items.push_back({*key, ast::Name{"time_partition_col"}});
  return whole;
}

Result<std::optional<ContinuousClauses>> continuous_clauses(const ast::CreateView& statement) {
  bool is_continuous = false;
  ContinuousClauses clauses{.with_data = statement.with_data};
  for (const ast::Option& option : statement.options) {
    const std::string_view name = timescale_option(option.name);
    if (name != "continuous" && name != "materialized_only") continue;
    TRY_ASSIGN(const Value value, option_value(option, TypeId::kBoolean));
    (name == "continuous" ? is_continuous : clauses.materialized_only) = value.as_boolean();
  }
  return is_continuous ? std::optional(clauses) : std::nullopt;
}

Status plan_continuous(BindContext& context, ViewDefinition& view, Plan plan, ColumnStore& store) {
  Relation& output = *view.output;
  TRY_ASSIGN(RollupPlan rollup, plan_rollup(context, *output.query, std::move(plan), store));
  view.sources = rollup.sources;
  view.plan = rollup.rows;
  output.time_column = rollup.bucket_field;
  output.has_arrival = false;
  output.rows = RowSet(store, output.shape());
  output.rollup = std::make_shared<const RollupPlan>(std::move(rollup));
  return {};
}

Result<Hypertable> rollup_hypertable(BindContext& context, const RollupPlan& plan,
                                     std::span<const ast::Option> options) {
  const int64_t raw_width = plan.root().hypertable->chunk_width;
  const bool can_widen = raw_width <= plan.root().time_scale().tick_from(kWidestChunk) / kRawChunksPerChunk;
  Hypertable hypertable{context.catalog.unused_hypertable_id(),
                        can_widen ? raw_width * kRawChunksPerChunk : raw_width};
  for (const ast::Option& option : options) {
    if (option.name.text == "retention") {
      return fail(ErrorCode::kUnsupported, "a continuous aggregate has no option retention")
          .at(option.name.span)
          .with_hint("use add_retention_policy()");
    }
    if (!is_among(timescale_option(option.name), {"continuous", "materialized_only"}))
      TRY(apply_chunk_option(context, option, TimeScale(plan.bucket.type), hypertable));
  }
  return hypertable;
}

}  // namespace freshet
