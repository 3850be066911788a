#include <numeric>

#include "exec/flow_planner.h"
#include "exec/window_order.h"
#include "function/carry.h"
#include "plan/optimizer/ties.h"
#include "plan/terms.h"
#include "plan/uniqueness.h"
#include "plan/views/maintainable.h"

namespace freshet {
namespace {

// Puts the right rows of an ASOF join before or after the left ones of the same time.
constexpr int64_t kOtherSide = int64_t{1} << 62;

// Without the sort that settles a window's ties.
const Plan& unsorted(const Plan& input) {
  const auto* sort = input.as<SortStep>();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers pass a node of a tree that lasts.
  return sort != nullptr && sort->settles_ties ? input.inputs[0] : input;
}

// As Lineage::in_arrival_order.
bool arrives_in_order(const Plan& plan) {
  if (const auto* scan = plan.as<ScanStep>()) return scan->relation->has_arrival;
  const auto* filter = plan.as<FilterStep>();
  if (plan.inputs.empty() || plan.as<GroupStep>() != nullptr || plan.as<UnionStep>() != nullptr ||
      plan.as<UnnestStep>() != nullptr || (filter != nullptr && filter->condition.reads_clock()))
    return false;
  const auto* join = plan.as<JoinStep>();
  if (join != nullptr && (!keeps_left_rows_apart(plan) ||
                          (join->times && join->times->left.index != plan.inputs[0].time_column)))
    return false;
  return arrives_in_order(plan.inputs[0]);
}

std::optional<int64_t> constant_start(std::span<const TimeBound> bounds) {
  int64_t start = INT64_MIN;
  for (const TimeBound& bound : bounds) {
    if (bound.upper || !bound.value.is_constant() || bound.value.value.is_null()) return std::nullopt;
    start =
        std::max(start, std::min(bound.value.value.as_integer(), INT64_MAX - 1) + (bound.inclusive ? 0 : 1));
  }
  return start;
}

Expression null_of(const Type& type) { return Expression::constant(Value(type)); }

}  // namespace

// Stored rows are in order of time and identity, which must be the window's own order.
bool FlowPlanner::is_streamed(const Plan& windows) {
  const Plan& input = unsorted(windows.inputs[0]);
  const bool is_settled = &input != windows.inputs.data() || is_in_stored_order(input);
  return input.time_column && is_settled && reads_tables(input) &&
         std::ranges::all_of(windows.as<WindowStep>()->windows, [&](const Window& window) {
           std::vector<Expression> keys = window.partition;
           keys.push_back(input.columns()[*input.time_column]);
           return window.streams && (arrives_in_order(input) || is_unique_on(input, keys));
         });
}

bool FlowPlanner::ends_in_streamed_windows(const Plan& plan) {
  if (plan.as<WindowStep>() != nullptr) return is_streamed(plan);
  return (plan.as<ProjectStep>() != nullptr || plan.as<SortStep>() != nullptr) &&
         ends_in_streamed_windows(plan.inputs[0]);
}

Result<FlowPlanner::Stream> FlowPlanner::stream_windows(const Plan& plan, std::optional<RankLimit> limit) {
  const std::vector<Window>& windows = plan.as<WindowStep>()->windows;
  const auto ranks = [](const StatefulExpression& call) {
    return call.function.role == WindowRole::kRanking;
  };
  if (limit && (limit->field < plan.inputs[0].fields.size() || windows.size() != 1 || windows[0].anchor ||
                !std::ranges::all_of(windows[0].calls, ranks)))
    limit.reset();
  if (limit || !is_streamed(plan)) return sort_for_windows(plan, limit);
  TRY_ASSIGN(const Reading reading, read(plan));
  return stream_of(reading);
}

Result<FlowPlanner::Stream> FlowPlanner::sort_for_windows(const Plan& plan, std::optional<RankLimit> limit) {
  std::vector<Window> windows = plan.as<WindowStep>()->windows;
  const auto* sort = plan.inputs[0].as<SortStep>();
  if (sort == nullptr || !sort->settles_ties) {
    return unmaintainable("it depends on the order of a subquery's rows", windows[0].span)
        .with_hint("put the ORDER BY in the window or the aggregate itself");
  }
  TRY_ASSIGN(Stream rows, stream(unsorted(plan.inputs[0])));
  if (limit) {
    keep_ranked(rows, windows[0], *sort, *limit);
    remember(rows);
    return add(rows, make_recomputing_flow(context_, *rows.flow, windows[0].partition, *sort, plan.step),
               "windows");
  }
  remember(rows);
  if (WindowOrder::suits(windows)) {
    const size_t width = rows.flow->width();
    order_by_columns(rows, windows[0].order);
    return add(rows, make_ordered_windows_flow(context_, *rows.flow, width, windows, sort->keys),
               "ordered windows");
  }
  facts_.notices.emplace(
      "each change computes its window's whole partition again, as the frame has an EXCLUDE, or is a RANGE "
      "in "
      "months or over floating-point numbers");
  return add(rows, make_recomputing_flow(context_, *rows.flow, windows[0].partition, *sort, plan.step),
             "windows");
}

// Keys that are computed become new last fields.
void FlowPlanner::order_by_columns(Stream& stream, std::span<SortKey> keys) {
  std::vector<Expression> fields = columns_of_types(stream.flow->field_types());
  for (SortKey& key : keys) {
    if (!key.expression.is_column())
      fields.push_back(std::exchange(key.expression, Expression::column(fields.size(), key.expression.type)));
  }
  project(stream, fields);
}

// Leaves the rows that the window ranks within the limit.
void FlowPlanner::keep_ranked(Stream& stream, const Window& window, const SortStep& ties, RankLimit limit) {
  const size_t width = stream.flow->width();
  const std::string& name = window.calls[limit.field - width].name;
  TopFlowPlan top{{window.partition, window.order, limit.count},
                  name == "row_number" ? 0 : window.order.size(),
                  name == "dense_rank"};
  // Without an order all rows are peers.
  if (name != "row_number" && window.order.empty()) top.step.count = UINT64_MAX;
  order_by_columns(stream, top.step.order);
  const bool reverse = window.by_time && window.order[0].direction.descending;
  for (const SortKey& key : ties.keys) top.step.order.push_back({key.expression, {reverse, reverse}});
  keep_top(stream, std::move(top));
  keep_fields(stream, width);
}

FlowPlanner::Reading FlowPlanner::read_stream(Stream stream) {
  number(stream);
  Reading reading{stream};
  reading.from = hold(write(stream, false));
  reading.fields = columns_of_types(stream.flow->field_types());
  return reading;
}

Result<FlowPlanner::Reading> FlowPlanner::read(const Plan& plan) {
  Reading reading;
  const auto* scan = plan.as<ScanStep>();
  const auto* filter = plan.as<FilterStep>();
  if (const auto start = scan != nullptr ? constant_start(scan->bounds) : std::nullopt) {
    reading.from = source_of(*scan, reading);
    reading.start_time = *start;
    for (const size_t column : scan->columns)
      reading.fields.push_back(Expression::column(column, reading.from->shape().types[column]));
  } else if (plan.as<SortStep>() != nullptr) {
    return read(plan.inputs[0]);
  } else if (const auto* projection = plan.as<ProjectStep>();
             projection != nullptr && is_read_in_place(plan)) {
    TRY_ASSIGN(reading, read(plan.inputs[0]));
    std::vector<Expression> fields = projection->expressions;
    for (Expression& field : fields) substitute(field, reading.fields);
    reading.time = place_of_column(projection->expressions, reading.time);
    reading.fields = std::move(fields);
  } else if (filter != nullptr && is_read_in_place(plan)) {
    TRY_ASSIGN(reading, read(plan.inputs[0]));
    substitute(reading.filter.emplace(filter->condition), reading.fields);
  } else if (plan.as<WindowStep>() != nullptr && is_streamed(plan)) {
    TRY_ASSIGN(reading, read(plan.inputs[0]));
    if (!reading.windows.empty()) reading = held(reading);
    reading.windows = plan.as<WindowStep>()->windows;
    size_t next = reading.from->shape().types.size();
    for (Window& window : reading.windows)
      window.for_each_expression([&](Expression& expression) { substitute(expression, reading.fields); });
    for (const Field& call : std::span(plan.fields).subspan(reading.fields.size()))
      reading.fields.push_back(Expression::column(next++, call.type));
    remember(reading);
  } else {
    return stream(plan).map([&](const Stream& rows) { return read_stream(rows); });
  }
  return reading;
}

// For a filter or a projection: whether a stage of windows can do it on the way.
bool FlowPlanner::is_read_in_place(const Plan& plan) {
  const Plan& input = plan.inputs[0];
  const auto* scan = input.as<ScanStep>();
  const bool reads_scan = scan != nullptr && constant_start(scan->bounds);
  if (const auto* filter = plan.as<FilterStep>()) return reads_scan && !filter->condition.reads_clock();
  return reads_scan || ends_in_streamed_windows(input) ||
         (input.as<FilterStep>() != nullptr && is_read_in_place(input));
}

// Rows that have lost their time get it back as a last field.
Writer* FlowPlanner::write_windows(const Reading& reading) {
  const RowShape& shape = reading.from->shape();
  WindowStagePlan stage{{},
                        reading.start_time,
                        reading.filter,
                        reading.windows,
                        reading.fields,
                        reading.time.value_or(reading.fields.size())};
  if (!reading.time) stage.outputs.push_back(Expression::column(*shape.time_column, shape.scale().type()));
  const auto for_each_expression = [&](const std::function<void(Expression&)>& visit) {
    if (stage.filter) visit(*stage.filter);
    for (Window& window : stage.windows) window.for_each_expression(visit);
    std::ranges::for_each(stage.outputs, visit);
  };
  std::vector<bool> used(shape.types.size());
  for_each_expression([&](const Expression& expression) { expression.mark_columns(used); });
  std::vector<size_t> places(used.size());
  for (size_t i = 0; i < used.size(); ++i) {
    places[i] = stage.columns.size() + (i - std::min(i, shape.types.size()));
    if (used[i] && i < shape.types.size()) stage.columns.push_back(i);
  }
  for_each_expression([&](Expression& expression) { expression.renumber_columns(places); });
  std::string kind = "stage";
  for (const Window& window : stage.windows) {
    for (const StatefulExpression& call : window.calls) kind += concat(' ', call.name);
  }
  facts_.repairs = facts_.repairs || reading.from->source();
  return keep(make_window_writer(context_, *reading.from, std::move(stage)), kind);
}

FlowPlanner::Reading FlowPlanner::held(const Reading& reading) {
  Reading stored{static_cast<const Lineage&>(reading)};
  stored.from = hold(write_windows(reading));
  stored.fields = columns_of_types(types_of(reading.fields));
  return stored;
}

FlowPlanner::Stream FlowPlanner::stream_of(const Reading& reading) {
  Stream rows{reading};
  std::vector<size_t> columns(reading.fields.size());
  std::iota(columns.begin(), columns.end(), 0);
  return add(rows, make_scan_flow(context_, *held(reading).from, std::move(columns), {}), {});
}

// Gives the time, a marker that is NULL on the left, the keys, the left fields and the right fields.
Result<FlowPlanner::Stream> FlowPlanner::asof_side(const Plan& plan, bool is_left) {
  const JoinStep& step = *plan.as<JoinStep>();
  const Plan& input = plan.inputs[is_left ? 0 : 1];
  TRY_ASSIGN(Stream rows, stream(input));
  const Expression& time = is_left ? step.times->left : step.times->right;
  std::vector<Expression> fields{
      time, is_left ? null_of(TypeId::kBoolean) : Expression::constant(Value::boolean(true))};
  std::vector<Expression> needed{is_not_null(time)};
  for (const JoinStep::Key& key : step.keys) {
    fields.push_back(is_left ? key.left : key.right);
    if (!key.nulls_match) needed.push_back(is_not_null(fields.back()));
  }
  const bool keeps_time = rows.time == time.index;
  // Ties go by a designated timestamp before they go by arrival.
  const bool by_arrival =
      !is_left && arrives_in_order(input) && (keeps_time || !input.leftmost_scan().relation->time_column);
  if (!is_left) {
    if (!by_arrival && !is_unique_on(input, fields)) {
      return unmaintainable(
                 "right rows of the ASOF join may tie in key and time, and nothing says which is later",
                 time.span)
          .with_hint(
              "make the right side a table, or a materialized view, and join by its designated timestamp if "
              "it has one");
    }
    add(rows, make_filter_flow(context_, *rows.flow, all_of_terms(std::move(needed))), {});
  } else if (!keeps_time) {
    // Before any right row.
    fields[0] =
        Expression::of(Expression::Kind::kCoalesce, time.type,
                       list_of(time, Expression::constant(Value::integer(kMinTimestamp, time.type.id()))));
  }
  for (const Plan& side : plan.inputs) {
    for (const Expression& column : side.columns())
      fields.push_back(&side == &input ? column : null_of(column.type));
  }
  project(rows, fields);
  // No right row leaves the stage, so its time may change while it keeps its id.
  if (by_arrival) rows.time = 0;
  number(rows, 0);
  return rows;
}

// Stores both inputs as one, carries the last right row's fields on in a window, and keeps the left rows. So
// it needs memory only for each key, and is repaired as any window is.
Result<FlowPlanner::Stream> FlowPlanner::stream_asof(const Plan& plan) {
  const JoinStep& step = *plan.as<JoinStep>();
  const bool designated = step.times->left.index == plan.inputs[0].time_column &&
                          step.times->right.index == plan.inputs[1].time_column;
  if (step.times->left.type.id() != TypeId::kTimestamp && step.times->left.type.id() != TypeId::kDate &&
      !designated)
    return unmaintainable(
        "an ASOF join must look back, on timestamps or dates, and on designated ones if they have "
        "nanoseconds",
        step.times->left.span);
  TRY_ASSIGN(Stream left, asof_side(plan, true));
  TRY_ASSIGN(Stream right, asof_side(plan, false));
  remember(right);
  Stream both = left;
  add(both,
      make_union_flow(context_,
                      {{right.flow, 1, step.strictly_before ? kOtherSide : -kOtherSide}, {left.flow, 1, 0}}),
      {});
  Reading reading = read_stream(both);

  const std::vector<Expression> stored = reading.fields;
  const auto first_left = static_cast<ptrdiff_t>(2 + step.keys.size());
  const auto first_right = first_left + std::ssize(plan.inputs[0].fields);
  Window& window = reading.windows.emplace_back();
  window = {.partition = {stored.begin() + 2, stored.begin() + first_left},
            .order = {{stored[0], {}}},
            .by_time = true,
            .streams = true};
  reading.fields.assign(stored.begin() + first_left, stored.begin() + first_right);
  for (const Expression& column : std::span(stored).subspan(static_cast<size_t>(first_right))) {
    reading.fields.push_back(Expression::column(stored.size() + 1 + window.calls.size(), column.type));
    window.calls.push_back({.name = "carry",
                            .function = bind_carry(column.type),
                            .inputs = {stored[1], column},
                            .ignore_nulls = true});
  }
  reading.fields.push_back(stored[1]);
  reading.time.reset();
  if (step.times->left.index == plan.inputs[0].time_column) {
    reading.time = step.times->left.index;
    reading.fields[*reading.time] = stored[0];
  }

  Stream rows = stream_of(reading);
  std::vector<Expression> fields = columns_of_types(rows.flow->field_types());
  add(rows,
      make_filter_flow(context_, *rows.flow,
                       Expression::of(Expression::Kind::kIsNull, TypeId::kBoolean, {fields.back()})),
      {});
  fields.pop_back();
  for (size_t i = plan.inputs[0].fields.size(); step.residual && i < fields.size(); ++i)
    fields[i] = Expression::of(Expression::Kind::kCase, fields[i].type,
                               {*step.residual, fields[i], null_of(fields[i].type)});
  project(rows, fields);
  return rows;
}

}  // namespace freshet
