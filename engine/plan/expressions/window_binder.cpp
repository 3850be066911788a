#include "plan/expressions/window_binder.h"

#include "base/limits.h"
#include "function/anchor.h"
#include "plan/expressions/durations.h"
#include "plan/terms.h"
#include "time/format.h"

namespace freshet {
namespace {

using Mode = ast::Frame::Mode;
using BoundKind = ast::FrameBound::Kind;

Result<size_t> find_window(const ast::Name& name, std::span<const ast::NamedWindow> named) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < named.size(); ++i) {
    if (same_name(named[i].name.text, name.text)) return i;
    names.emplace_back(named[i].name.text);
  }
  return fail(ErrorCode::kNotFound, "window ", excerpt(name.text), " is not defined")
      .at(name.span)
      .with_hint(did_you_mean(name.text, names));
}

// Fills in what `spec` leaves out from its ancestors, which are each defined before their heirs.
Result<ast::WindowSpec> inherit(ast::WindowSpec spec, std::span<const ast::NamedWindow> named) {
  while (spec.base) {
    if (!spec.partition_by.empty()) {
      return fail(ErrorCode::kInvalid, "a window cannot override the PARTITION BY of window ",
                  excerpt(spec.base->text))
          .at(spec.partition_by[0].span);
    }
    TRY_ASSIGN(const size_t index, find_window(*spec.base, named));
    const ast::WindowSpec& parent = named[index].spec;
    spec.base = parent.base;
    spec.partition_by = parent.partition_by;
    if (spec.order_by.empty()) spec.order_by = parent.order_by;
    if (!spec.frame) spec.frame = parent.frame;
    named = named.first(index);
  }
  return spec;
}

// More months than this reach past every timestamp.
constexpr int64_t kMostFrameMonths = 120000;

// The offset of a RANGE over timestamps. A NULL gives a negative one.
Result<FrameBound> time_offset(BindContext& context, const ast::FrameBound& bound, Expression offset) {
  FrameBound result;
  if (!offset.type.is_integer()) {
    TRY_ASSIGN(offset, convert(context, std::move(offset), TypeId::kInterval));
  }
  TRY_ASSIGN(const Value value, constant_value(context, offset, "a frame offset"));
  if (value.is_null()) return FrameBound{.offset = -1};
  if (!offset.type.is_integer()) {
    Interval interval = value.as_interval();
    result.months = std::exchange(interval.months, 0);
    TRY_ASSIGN(result.offset, micros_in(interval, bound.span));
  } else if (bound.unit > ast::TimeUnit::kWeek) {
    result.months =
        std::min(value.as_integer(), kMostFrameMonths) * (bound.unit == ast::TimeUnit::kYear ? 12 : 1);
  } else {
    TRY_ASSIGN(result.offset,
               micros_in(value.as_integer(), bound.unit.value_or(ast::TimeUnit::kMicrosecond), bound.span));
  }
  result.months = std::min(result.months, kMostFrameMonths);
  return result;
}

// The same over TIMESTAMP_NS, where a bare number counts nanoseconds.
Result<FrameBound> nanosecond_offset(BindContext& context, ast::FrameBound bound, Expression offset) {
  const bool in_nanos = offset.type.is_integer() &&
                        bound.unit.value_or(ast::TimeUnit::kNanosecond) == ast::TimeUnit::kNanosecond;
  if (in_nanos) bound.unit.reset();
  TRY_ASSIGN(FrameBound result, time_offset(context, bound, std::move(offset)));
  if (result.months != 0)
    return fail(ErrorCode::kUnsupported, "a RANGE frame over TIMESTAMP_NS cannot be in months or years")
        .at(bound.span);
  if (!in_nanos && __builtin_mul_overflow(result.offset, kNanosPerMicro, &result.offset))
    return fail(ErrorCode::kOverflow, "the duration is too long").at(bound.span);
  return result;
}

// As a count of the key's last digit. A NULL gives a negative one.
Result<int64_t> decimal_offset(BindContext& context, const Expression& offset, const Type& key) {
  TRY_ASSIGN(const Value written, constant_value(context, offset, "a frame offset"));
  if (written.is_null()) return -1;
  TRY_ASSIGN(const Value count,
             located(cast_value(written, Type::decimal(kNarrowDecimalDigits, key.scale())), offset.span));
  TRY_ASSIGN(const Expression same,
             call_scalar(context, "=", list_of(Expression::constant(count), Expression::constant(written)),
                         offset.span));
  if (same.is_constant() && same.value.as_boolean()) return count.as_integer();
  return fail(ErrorCode::kUnsupported, "a frame offset cannot have more places than ", key.name())
      .at(offset.span);
}

// `key` is the type that the offset is measured in.
Result<FrameBound> bind_bound(BindContext& context, const ast::FrameBound& bound, const Type& key) {
  if (bound.kind == BoundKind::kCurrentRow) return FrameBound{};
  if (bound.kind != BoundKind::kPreceding && bound.kind != BoundKind::kFollowing)
    return FrameBound{.unbounded = true};
  TRY_ASSIGN(Expression offset, bind_standalone(context, bound.offset, "a frame offset"));
  FrameBound result;
  if (key.id() == TypeId::kTimestamp) {
    TRY_ASSIGN(result, time_offset(context, bound, std::move(offset)));
  } else if (key.id() == TypeId::kTimestampNs) {
    TRY_ASSIGN(result, nanosecond_offset(context, bound, std::move(offset)));
  } else if (bound.unit) {
    return fail(ErrorCode::kInvalid, "a time unit needs a RANGE frame that is ordered by a timestamp")
        .at(bound.span);
  } else if (key.is_decimal() && !key.is_uint64()) {
    TRY_ASSIGN(result.offset, decimal_offset(context, offset, key));
  } else {
    TRY_ASSIGN(offset,
               convert(context, std::move(offset), key.is_real() ? TypeId::kFloat64 : TypeId::kInt64));
    TRY_ASSIGN(const Value value, constant_value(context, offset, "a frame offset"));
    if (value.is_null()) {
      result.offset = -1;
    } else if (key.is_real()) {
      result.real_offset = value.as_real();
    } else {
      result.offset = value.as_integer();
    }
  }
  if (result.offset < 0 || result.months < 0 || !(result.real_offset >= 0)) {
    return fail(ErrorCode::kInvalid, "a frame offset must not be negative or NULL").at(bound.span);
  }
  return bound.kind == BoundKind::kFollowing
             ? result
             : FrameBound{false, -result.offset, -result.real_offset, -result.months};
}

Result<Type> offset_type(BindContext& context, const ast::Frame& frame, Window& window) {
  const auto has_offset = [](const ast::FrameBound& bound) {
    return bound.kind == BoundKind::kPreceding || bound.kind == BoundKind::kFollowing;
  };
  if (frame.mode == Mode::kGroups && window.order.empty()) {
    return fail(ErrorCode::kInvalid, "a GROUPS frame needs ORDER BY").at(frame.span);
  }
  if (frame.mode != Mode::kRange || (!has_offset(frame.start) && !has_offset(frame.end)))
    return TypeId::kInt64;
  if (window.order.size() != 1) {
    return fail(ErrorCode::kInvalid, "a RANGE frame with an offset needs ORDER BY exactly one column")
        .at(frame.span);
  }
  Expression& key = window.order[0].expression;
  if (key.type.id() == TypeId::kDate) {
    TRY_ASSIGN(key, convert(context, std::move(key), TypeId::kTimestamp));
  }
  if (key.type.is_real() || key.type.layout() == Layout::kInteger) return key.type;
  return fail(ErrorCode::kInvalid, "a RANGE frame with an offset cannot be ordered by ", key.type.name())
      .at(frame.span);
}

Status bind_frame(BindContext& context, ast::Frame frame, Window& window) {
  // A bare number counts a DATE's days.
  if (frame.mode == Mode::kRange && window.order.size() == 1 &&
      window.order[0].expression.type.id() == TypeId::kDate) {
    for (ast::FrameBound* bound : {&frame.start, &frame.end}) {
      if (!bound->unit) bound->unit = ast::TimeUnit::kDay;
    }
  }
  TRY_ASSIGN(const Type key, offset_type(context, frame, window));
  Frame& bound = window.frame;
  bound.mode = frame.mode;
  TRY_ASSIGN(bound.start, bind_bound(context, frame.start, key));
  TRY_ASSIGN(bound.end, bind_bound(context, frame.end, key));
  if (frame.mode != Mode::kRange &&
      std::max(std::abs(bound.start.offset), std::abs(bound.end.offset)) > kMostFrameRows)
    return past_limit("a frame may reach", kMostFrameRows, "rows or groups from the current one")
        .at(frame.span)
        .with_hint("UNBOUNDED reaches all");
  bound.exclusion = frame.exclusion;
  const bool ends_at_row = frame.mode == Mode::kRows || (frame.mode == Mode::kRange && window.by_time);
  if (frame.exclusion == ast::Frame::Exclusion::kCurrentRow && ends_at_row && !bound.end.unbounded &&
      bound.end.offset <= 0 && bound.end.months == 0) {
    bound.end.offset = std::min<int64_t>(bound.end.offset, -1);
    bound.exclusion = ast::Frame::Exclusion::kNone;
  }
  return {};
}

Result<Expression> bind_anchor_expression(const ExpressionBinder& binder, const ast::Expr& expr) {
  Scope columns = binder.scope();
  columns.subqueries = nullptr;
  TRY_ASSIGN(Expression value,
             ExpressionBinder(binder.context(), columns, {.name = "ANCHOR EXPRESSION"}).bind(expr));
  if (!value.type.is_integer() && !TimeScale::suits(value.type)) {
    return fail(ErrorCode::kInvalid, "ANCHOR EXPRESSION must return TIMESTAMP, LONG, or INT, not ",
                value.type.name())
        .at(expr.span);
  }
  const auto is_input = [](const Expression& node) { return node.is_column() || varies(node); };
  if (value.find(is_input) == nullptr)
    return fail(ErrorCode::kInvalid, "ANCHOR EXPRESSION must not be a constant").at(expr.span);
  return value;
}

Result<Expression> bind_anchor(const ExpressionBinder& binder, const ast::Anchor& anchor,
                               const Window& window) {
  if (!window.by_time || !follows_input_order(window)) {
    return fail(ErrorCode::kInvalid, "an anchored WINDOW must ORDER BY the designated timestamp, ascending")
        .at(anchor.span);
  }
  if (anchor.expression) return bind_anchor_expression(binder, *anchor.expression);
  std::string time;
  append_padded(time, static_cast<uint64_t>(anchor.minute_of_day / 60), 2);
  time.push_back(':');
  append_padded(time, static_cast<uint64_t>(anchor.minute_of_day % 60), 2);
  const ast::Name zone = anchor.zone.value_or(ast::Name{});
  Expression start = Expression::of(Expression::Kind::kCall, TypeId::kTimestamp,
                                    {cast_to(window.order[0].expression, TypeId::kTimestamp)}, anchor.span);
  start.name = concat("daily ", time, ' ', zone.text);
  TRY_ASSIGN(start.kernel, located(bind_daily_anchor(time, zone.text, binder.context().zones), zone.span));
  return start;
}

}  // namespace

Result<ast::WindowSpec> resolve_definition(std::span<const ast::NamedWindow> named, size_t index) {
  const ast::Name& name = named[index].name;
  if (*find_window(name, named) != index) {
    return fail(ErrorCode::kInvalid, "window ", excerpt(name.text), " is defined twice").at(name.span);
  }
  TRY_ASSIGN(ast::WindowSpec spec, inherit(named[index].spec, named.first(index)));
  const auto& frame = spec.frame;
  if (spec.anchor && frame &&
      (frame->mode != Mode::kRange || frame->start.kind != BoundKind::kUnboundedPreceding ||
       frame->end.kind != BoundKind::kCurrentRow || frame->exclusion != ast::Frame::Exclusion::kNone)) {
    return fail(ErrorCode::kInvalid, "ANCHOR is incompatible with bounded frames").at(spec.anchor->span);
  }
  return spec;
}

Result<ast::WindowSpec> resolve_window(const ast::WindowSpec& spec, std::span<const ast::NamedWindow> named) {
  if (spec.anchor) {
    return fail(ErrorCode::kInvalid, "ANCHOR is only supported on named WINDOW clauses")
        .at(spec.anchor->span)
        .with_hint("write OVER w, and WINDOW w AS (...) after FROM and WHERE");
  }
  if (!spec.reference || !spec.base) return inherit(spec, named);
  TRY_ASSIGN(const size_t index, find_window(*spec.base, named));
  return resolve_definition(named, index);
}

bool follows_input_order(const Window& window) {
  return window.order.empty() || (window.by_time && !window.order[0].direction.descending);
}

Result<Window> bind_window(const ExpressionBinder& binder, const ast::WindowSpec& spec) {
  Window window;
  window.span = spec.span;
  TRY_ASSIGN(window.partition, binder.bind_all(spec.partition_by));
  for (const ast::OrderItem& item : spec.order_by) {
    TRY_ASSIGN(Expression key, binder.bind(item.expression));
    window.order.push_back({std::move(key), direction_of(item)});
  }
  window.by_time = window.order.size() == 1 && binder.scope().is_time(window.order[0].expression);
  if (spec.frame) TRY(bind_frame(binder.context(), *spec.frame, window));
  if (spec.anchor) {
    TRY_ASSIGN(window.anchor, bind_anchor(binder, *spec.anchor, window));
  }
  const Frame& frame = window.frame;
  const bool looks_back = !frame.end.unbounded && frame.end.offset <= 0 && frame.start.offset <= 0;
  const bool plain = !frame.excludes() && frame.start.months == 0 && frame.end.months == 0;
  window.streams = follows_input_order(window) && looks_back && plain &&
                   (frame.mode == Mode::kRows || (frame.mode == Mode::kRange && window.by_time));
  return window;
}

}  // namespace freshet
