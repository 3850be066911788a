#include "plan/views/stream_windows.h"

#include "base/limits.h"
#include "plan/building.h"

namespace freshet {
namespace {

using WindowKind = ast::StreamWindow::Kind;

Status settle_grace(BindContext& context, ast::StreamWindow& window, bool emits_final) {
  const int64_t room = window.retention ? *window.retention - window.size : INT64_MAX;
  if (room < window.grace.value_or(0))
    return fail(ErrorCode::kInvalid,
                "RETENTION must be at least the window's size and its GRACE PERIOD together");
  if (window.grace) return {};
  const int64_t usual = emits_final ? 0 : usual_grace(window.size);
  if (room < usual)
    context.notices.insert(concat("the grace period is ", room, " ms, as the RETENTION allows no more"));
  window.grace = std::min(usual, room);
  return {};
}

// Only counts have a state that knows the values that it has seen.
Status replace_distinct(StatefulExpression& call) {
  if (!call.distinct) return {};
  if (call.name != "count")
    return fail(ErrorCode::kUnsupported, "over a stream, ", call.name, "() cannot take DISTINCT")
        .at(call.span);
  TRY_ASSIGN(call, aggregate_call("uniqexact", std::move(call.inputs)));
  return {};
}

}  // namespace

Result<ast::StreamWindow> take_window(BindContext& context, ast::Select& select, bool emits_final) {
  ast::StreamWindow window = select.window ? *std::exchange(select.window, nullptr) : ast::StreamWindow();
  if (window.kind != WindowKind::kNone && select.group_by.empty())
    return fail(ErrorCode::kInvalid, "a WINDOW needs a GROUP BY").at(window.span);
  const auto key = std::ranges::find_if(select.group_by, [](const ast::Expr& expr) {
    return expr.kind == ast::ExprKind::kCall && expr.text == "tumblingwindow";
  });
  if (key != select.group_by.end()) {
    const int64_t size = key->arguments[0].integer;
    if (window.kind == WindowKind::kNone) window = {WindowKind::kTumbling, size, size, {}, {}, key->span};
    if (window.kind != WindowKind::kTumbling || window.size != size)
      return fail(ErrorCode::kInvalid, "TUMBLINGWINDOW differs from the query's WINDOW").at(key->span);
    select.group_by.erase(key);
  }
  if (window.kind == WindowKind::kNone) {
    if (!emits_final) return window;
    return fail(ErrorCode::kInvalid, "EMIT FINAL is only supported for windowed aggregations")
        .at(select.span);
  }
  if (window.advance == 0 || window.advance > window.size)
    return fail(ErrorCode::kInvalid,
                "a window's lengths must be positive, and it cannot advance by more than its size")
        .at(window.span);
  if (window.size / window.advance > kMostWindowsOfRow)
    return past_limit("a row may be in", kMostWindowsOfRow, "windows").at(window.span);
  TRY(located(settle_grace(context, window, emits_final), window.span));
  return window;
}

Status group_records(Plan& plan, StreamGroupStep step, size_t time_field) {
  if (auto* filter = plan.as<FilterStep>()) {
    step.having = std::move(filter->condition);
    drop_step(plan);
  }
  step.group = std::move(*plan.as<GroupStep>());
  Plan& input = plan.inputs[0];
  std::vector<Expression> columns;
  const auto to_column = [&](Expression& value) {
    const Type type = value.type;
    if (value.kind != Expression::Kind::kArrival)
      columns.push_back(std::exchange(value, Expression::column(columns.size(), type)));
  };
  std::ranges::for_each(step.group.keys, to_column);
  for (StatefulExpression& call : step.group.aggregates) {
    TRY(replace_distinct(call));
    std::ranges::for_each(call.inputs, to_column);
    call.span = {};
  }
  // The keys that stand for the bounds need no values of their own.
  for (size_t i = step.key_count(); i < step.group.keys.size(); ++i)
    columns[i] = column_at(input, time_field);
  columns.push_back(column_at(input, time_field));
  columns.push_back(column_at(input, time_field + 2));
  std::vector<std::string> names;
  for (const Field& field : std::span(plan.fields).first(step.group.keys.size())) names.push_back(field.name);
  input = Plan::project(std::move(input), std::move(columns), names);
  plan.step = std::move(step);
  plan.time_column.reset();
  return {};
}

}  // namespace freshet
