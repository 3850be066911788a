#include "plan/queries/sample_binder.h"

#include "function/scalar_kernel.h"
#include "function/zone_cache.h"
#include "plan/building.h"
#include "plan/expressions/durations.h"
#include "plan/expressions/expression_binder.h"
#include "plan/queries/sample_grid.h"
#include "plan/time_order.h"
#include "time/arithmetic.h"
#include "time/scanner.h"

namespace freshet {
namespace {

using FillKind = ast::Fill::Kind;
using FillerKind = FillStep::Filler::Kind;

Result<Buckets> calendar_buckets(const ast::Duration& width) {
  Interval length;
  if (width.unit < ast::TimeUnit::kMonth) {
    TRY_ASSIGN(length.micros, micros_in(width.count, width.unit, width.span));
  } else {
    const int64_t count = std::min<int64_t>(width.count, INT32_MAX / 12);
    length.months = static_cast<int32_t>(width.unit == ast::TimeUnit::kYear ? 12 * count : count);
  }
  return located(Buckets::make(length, width.unit == ast::TimeUnit::kWeek ? kFirstMonday : 0), width.span);
}

Result<std::string> text_setting(BindContext& context, const std::optional<ast::Expr>& expr,
                                 std::string_view clause) {
  if (!expr) return std::string();
  TRY_ASSIGN(const Expression bound, bind_standalone(context, *expr, clause));
  TRY_ASSIGN(const Value value, constant_value(context, bound, clause));
  if (!value.type().is_text() || value.is_null() || value.as_text().empty())
    return fail(ErrorCode::kInvalid, clause, " needs text").at(expr->span);
  return std::string(value.as_text());
}

std::optional<int64_t> parse_sample_offset(std::string_view text) {
  const int64_t sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  TimeScanner scanner(text);
  int64_t hours = 0;
  int64_t minutes = 0;
  if (!scanner.number(1, 2, hours) || !scanner.accept(':') || !scanner.number(2, 2, minutes) ||
      !scanner.rest().empty() || hours > 23 || minutes > 59) {
    return std::nullopt;
  }
  return sign * ((hours * kMicrosPerHour) + (minutes * kMicrosPerMinute));
}

// Also describes it, in `name`.
Result<SampleGrid> bind_grid(BindContext& context, const ast::SampleBy& clause, std::string& name) {
  TRY_ASSIGN(const Buckets buckets, calendar_buckets(clause.interval));
  TRY_ASSIGN(const std::string zone_name, text_setting(context, clause.zone, "TIME ZONE"));
  TRY_ASSIGN(const std::string offset_text, text_setting(context, clause.offset, "WITH OFFSET"));
  name = concat(kSampleBucket, clause.interval.count, ' ', ast::unit_name(clause.interval.unit));
  std::shared_ptr<const Zone> zone;
  if (clause.zone) {
    TRY_ASSIGN(zone, located(context.zones.find(zone_name), clause.zone->span));
    name += concat(' ', zone_name);
  }
  const std::optional<int64_t> offset = clause.offset ? parse_sample_offset(offset_text) : 0;
  if (!offset)
    return fail(ErrorCode::kInvalid, "WITH OFFSET needs hours and minutes, such as '02:30'")
        .at(clause.offset->span);
  if (clause.offset) name += concat(' ', offset_text);
  const Period first = buckets.at(0);
  return SampleGrid(buckets, (first.end - first.start) % kMicrosPerDay == 0, std::move(zone), *offset);
}

Kernel bucket_kernel(SampleGrid grid) {
  return
      [grid = std::move(grid), last = Period{}, origin = std::optional<int64_t>()](const Call& call) mutable {
        return fill_rows(call, [&](size_t row) {
          if (call.arguments.size() > 1 && origin != call.arguments[1].values<int64_t>()[row]) {
            grid.align_to(origin.emplace(call.arguments[1].values<int64_t>()[row]));
            last = {};
          }
          const int64_t time = call.arguments[0].values<int64_t>()[row];
          if (!last.contains(time)) last = grid.at(time);
          return checked_timestamp(last.start);
        });
      };
}

// Binds FROM or TO, and keeps the rows that are within it.
Result<Expression> bind_edge(BindContext& context, const std::optional<ast::Expr>& expr, std::string_view op,
                             Plan& input) {
  if (!expr) return Expression::constant(Value(TypeId::kTimestamp));
  TRY_ASSIGN(Expression edge, bind_standalone(context, *expr, "SAMPLE BY"));
  if (!edge.is_uniform()) return fail(ErrorCode::kInvalid, "FROM and TO must not be random").at(expr->span);
  TRY_ASSIGN(edge, convert(context, std::move(edge), TypeId::kTimestamp));
  TRY_ASSIGN(Expression test,
             call_scalar(context, op, list_of(column_at(input, *input.time_column), edge), expr->span));
  add_filter(input, list_of(std::move(test)));
  return edge;
}

Result<FillStep::Filler> bind_filler(BindContext& context, const ast::Fill& option, Expression& value) {
  if (option.kind == FillKind::kNone)
    return fail(ErrorCode::kInvalid, "FILL(NONE) cannot be combined with other options").at(option.span);
  if (option.kind == FillKind::kLinear && !value.type.is_numeric()) {
    return fail(ErrorCode::kInvalid, "FILL(LINEAR) needs integers or floating-point numbers, not ",
                value.type.name())
        .at(option.span);
  }
  if (option.kind == FillKind::kNull) return FillStep::Filler{FillerKind::kNull, Value()};
  if (option.kind != FillKind::kConstant)
    return FillStep::Filler{option.kind == FillKind::kLinear ? FillerKind::kLinear : FillerKind::kPrevious,
                            Value()};
  const Type type = value_type(value.type);
  value = cast_to(std::move(value), type);
  TRY_ASSIGN(Expression constant, bind_standalone(context, option.constant, "FILL"));
  TRY_ASSIGN(constant, convert(context, std::move(constant), type, CastContext::kAssignment));
  TRY_ASSIGN(const Value known, constant_value(context, constant, "a value of FILL"));
  return FillStep::Filler{FillerKind::kConstant, known};
}

// FROM and TO are NULL where the rows set that end.
FillStep sample_fill(SampleGrid grid, Expression from, Expression to, bool aligns_to_first) {
  auto range = [grid = std::move(grid), aligns_to_first](
                   std::span<const Value> edges, std::optional<Period> rows) -> Result<FillStep::Range> {
    if (!rows && (edges[0].is_null() || edges[1].is_null())) return FillStep::Range{};
    const int64_t first = edges[0].is_null() ? rows->start : edges[0].as_integer();
    SampleGrid aligned = grid;
    if (!edges[0].is_null() || aligns_to_first) aligned.align_to(first);
    return FillStep::Range{
        {aligned.at(first).start, [aligned](int64_t start) { return aligned.at(start).end; }},
        edges[1].is_null() ? rows->end : edges[1].as_integer()};
  };
  return {"SAMPLE BY with FILL", list_of(std::move(from), std::move(to)), std::move(range), {}};
}

}  // namespace

Result<Sampling> bind_sampling(BindContext& context, const ast::SampleBy& clause, Plan& input) {
  if (!input.time_column) {
    return fail(ErrorCode::kInvalid, "SAMPLE BY needs rows in the order of a designated timestamp")
        .at(clause.span)
        .with_hint("group by time_bucket() instead");
  }
  if (clause.align_to_first_observation && (clause.from || clause.to))
    return fail(ErrorCode::kInvalid, "FROM and TO cannot be used with ALIGN TO FIRST OBSERVATION")
        .at(clause.span);
  std::string name;
  TRY_ASSIGN(SampleGrid grid, bind_grid(context, clause, name));
  TRY_ASSIGN(Expression from, bind_edge(context, clause.from, ">=", input));
  TRY_ASSIGN(Expression to, bind_edge(context, clause.to, "<", input));
  auto arguments = list_of(cast_to(column_at(input, *input.time_column), TypeId::kTimestamp));
  if (clause.from) arguments.push_back(from);
  if (clause.align_to_first_observation) {
    add_running_call(input, "min", arguments, {});
    arguments.push_back(column_at(input, input.fields.size() - 1));
  }
  Expression bucket = kernel_call(std::move(name), bucket_kernel(grid), TypeId::kTimestamp,
                                  std::move(arguments), clause.span);
  return Sampling{
      *input.time_column, std::move(bucket),
      sample_fill(std::move(grid), std::move(from), std::move(to), clause.align_to_first_observation)};
}

Status add_fill(BindContext& context, const ast::SampleBy& clause, FillStep fill, size_t keys, Plan& groups,
                std::span<Expression> outputs) {
  const std::vector<ast::Fill>& options = clause.fill;
  if (options.empty() || (options.size() == 1 && options[0].kind == FillKind::kNone)) return {};
  std::vector<Expression> columns = groups.columns();
  // The aggregates themselves are for windows and ORDER BY. They take a lone option if it suits them.
  for (Expression& aggregate : std::span(columns).subspan(keys)) {
    const FillStep::Filler null{FillerKind::kNull, Value()};
    const bool shares = options.size() == 1 && aggregate.type.id() != TypeId::kSymbol;
    fill.fillers.push_back(shares ? bind_filler(context, options[0], aggregate).value_or(null) : null);
  }
  std::vector<Expression*> filled;
  for (Expression& output : outputs) {
    if (sides_of(output, keys) >= Sides::kRight && output.find(Expression::Kind::kWindow) == nullptr &&
        !has_subquery(output))
      filled.push_back(&output);
  }
  if (options.size() != 1 && options.size() != filled.size()) {
    return fail(ErrorCode::kInvalid, "FILL has ", options.size(), " options for ", filled.size(),
                filled.size() == 1 ? " aggregated column" : " aggregated columns")
        .at(options[0].span);
  }
  for (size_t i = 0; i < filled.size(); ++i) {
    TRY_ASSIGN(fill.fillers.emplace_back(), bind_filler(context, options[i % options.size()], *filled[i]));
    columns.push_back(*filled[i]);
    *filled[i] = Expression::column(columns.size() - 1, columns.back().type, columns.back().span);
  }
  groups = Plan::over(Plan::project(std::move(groups), std::move(columns)), std::move(fill));
  return {};
}

}  // namespace freshet
