#include "exec/flow_planner.h"

#include <numeric>

#include "plan/terms.h"
#include "plan/time_order.h"
#include "plan/uniqueness.h"
#include "plan/views/maintainable.h"

namespace freshet {
namespace {

bool has_moving_filter(const Plan& plan) {
  const auto* filter = plan.as<FilterStep>();
  return (filter != nullptr && filter->condition.reads_clock()) ||
         std::ranges::any_of(plan.inputs, has_moving_filter);
}

// The most that a term lets a column be, if it compares one with a whole number.
std::optional<std::pair<size_t, int64_t>> upper_limit(const Expression& term) {
  const std::string& op = term.name;
  if (op != "=" && op != "<" && op != "<=" && op != ">" && op != ">=") return std::nullopt;
  const bool column_first = term.arguments[0].is_column();
  const Expression& column = term.arguments[column_first ? 0 : 1];
  const Expression& number = term.arguments[column_first ? 1 : 0];
  if (!column.is_column() || !number.is_constant() || !number.type.is_integer() || number.value.is_null() ||
      op[0] == (column_first ? '>' : '<'))
    return std::nullopt;
  return std::pair(column.index,
                   std::max<int64_t>(number.value.as_integer(), 1) - (op.back() == '=' ? 0 : 1));
}

Result<uint64_t> row_count(const Expression& number, uint64_t if_null) {
  if (!number.is_constant()) return unmaintainable("its LIMIT and OFFSET must be constants", number.span);
  if (number.value.is_null()) return if_null;
  if (number.value.as_integer() >= 0) return static_cast<uint64_t>(number.value.as_integer());
  return fail(ErrorCode::kInvalid, "LIMIT and OFFSET must not be negative here").at(number.span);
}

// Whether the plan only filters and projects a table, which has a designated timestamp or has none.
bool is_table(const Plan& plan, bool timed) {
  if (const auto* scan = plan.as<ScanStep>()) return scan->relation->time_column.has_value() == timed;
  return (plan.as<FilterStep>() != nullptr || plan.as<ProjectStep>() != nullptr) &&
         is_table(plan.inputs[0], timed);
}

// The side that the other looks rows up in. Without a key to tell, that is a table that has no time, and so
// can only be truncated. The output of a timed left row that has expired is frozen, if it has no other.
void find_reloaded_sides(const Plan& join, JoinedRows& joined) {
  const JoinStep& step = *join.as<JoinStep>();
  const auto is_keyed = [&](const Plan& side, Expression JoinStep::Key::* part) {
    std::vector<Expression> keys;
    keys.reserve(step.keys.size());
    for (const JoinStep::Key& key : step.keys) keys.push_back(key.*part);
    return is_unique_on(side, keys, std::ranges::any_of(step.keys, &JoinStep::Key::nulls_match));
  };
  const Plan& left = join.inputs[0];
  const Plan& right = join.inputs[1];
  const bool keyed_left = is_keyed(left, &JoinStep::Key::left);
  const bool keyed_right = is_keyed(right, &JoinStep::Key::right);
  joined.reloads_right = keyed_right || (!keyed_left && is_table(right, false));
  joined.reloads_left =
      step.gives_right() && (keyed_left ? !keyed_right || is_table(left, false)
                                        : !keyed_right && is_table(left, false) && is_table(right, true));
}

}  // namespace

Status FlowPlanner::plan(const Plan& plan, FlowForm form) {
  needs_time_ = form.needs_time;
  Lineage output;
  if (form.is_live || (!form.has_frozen_rows && ends_in_streamed_windows(plan))) {
    TRY_ASSIGN(const Reading reading, read(plan));
    output = reading;
    dataflow_.root_ = reading.time ? write_windows(reading) : write(stream_of(reading), true);
  } else {
    TRY_ASSIGN(Stream rows, stream(plan));
    if (needs_time_ && !rows.time) choose_time(rows);
    output = rows;
    dataflow_.root_ = write(rows, true);
  }
  facts_.time_column = output.time;
  facts_.has_arrival = output.in_arrival_order;
  if (!output.time) remember(output);
  return {};
}

// The one timestamp among the fields, if there is just one; without any, the one date.
void FlowPlanner::choose_time(Stream& stream) {
  const std::vector<Type> types = stream.flow->field_types();
  const TypeId time =
      std::ranges::count(types, TypeId::kTimestamp, &Type::id) != 0 ? TypeId::kTimestamp : TypeId::kDate;
  if (std::ranges::count(types, time, &Type::id) != 1) return;
  remember(stream);
  number(stream, static_cast<size_t>(std::ranges::find(types, time, &Type::id) - types.begin()));
}

// `kind` is empty for a node without state.
FlowPlanner::Stream& FlowPlanner::add(Stream& stream, FlowPtr flow, std::string_view kind) {
  std::string description(kind);
  for (const Type& type : flow->types()) description += kind.empty() ? "" : concat(' ', type.name());
  stream.flow = keep(std::move(flow), description);
  return stream;
}

void FlowPlanner::remember(Lineage& rows) { facts_.remembered_sources.merge(rows.sources); }

Stored* FlowPlanner::source_of(const ScanStep& scan, Lineage& rows) {
  const auto index = static_cast<size_t>(std::ranges::find(sources_, scan.relation) - sources_.begin());
  const auto time =
      static_cast<size_t>(std::ranges::find(scan.columns, scan.relation->time_column) - scan.columns.begin());
  rows = {
      time < scan.columns.size() ? std::optional(time) : std::nullopt, scan.relation->has_arrival, {index}};
  return keep(make_source(index, scan.relation->rows.shape()), {});
}

Stored* FlowPlanner::hold(Writer* writer) {
  return dataflow_.holders_.emplace_back(keep(make_holder(context_, *writer), "held"));
}

Writer* FlowPlanner::write(Stream stream, bool is_output) {
  number(stream);
  return keep(make_table_writer(context_, *stream.flow, stream.time, is_output), {});
}

// With `time`, the rows become fit to be stored by that field.
void FlowPlanner::number(Stream& stream, std::optional<size_t> time) {
  if (stream.flow->identity_width() == 1 && (!time || time == stream.time)) return;
  add(stream, make_numbering_flow(context_, *stream.flow, time), "numbering");
  stream.in_arrival_order = false;
  if (time) stream.time = time;
}

void FlowPlanner::project(Stream& stream, std::span<const Expression> expressions) {
  add(stream, make_projection_flow(context_, *stream.flow, expressions), {});
  stream.time = place_of_column(expressions, stream.time);
}

void FlowPlanner::keep_fields(Stream& stream, size_t count) {
  project(stream, columns_of_types(stream.flow->types().first(count)));
}

Result<FlowPlanner::Stream> FlowPlanner::stream(const Plan& plan, std::optional<RankLimit> limit) {
  Stream rows;
  if (!reads_tables(plan) && !has_moving_filter(plan)) {
    rows.in_arrival_order = true;
    return add(rows, make_constant_flow(context_, plan), {});
  }
  if (const auto* scan = plan.as<ScanStep>()) {
    for (const TimeBound& bound : scan->bounds)
      facts_.reads_clock = facts_.reads_clock || bound.value.reads_clock();
    return add(rows, make_scan_flow(context_, *source_of(*scan, rows), scan->columns, scan->bounds), {});
  }
  if (const auto* projection = plan.as<ProjectStep>()) {
    const Expression* limited = limit ? &projection->expressions[limit->field] : nullptr;
    limit = limited != nullptr && limited->is_column()
                ? std::optional(RankLimit{limited->index, limit->count})
                : std::nullopt;
    const std::optional<Threshold> threshold = as_threshold(plan);
    TRY_ASSIGN(rows, threshold ? stream_threshold(*threshold) : stream(plan.inputs[0], limit));
    project(rows, projection->expressions);
    return rows;
  }
  if (const auto* top = plan.as<TopStep>()) {
    TRY_ASSIGN(rows, stream(plan.inputs[0]));
    keep_top(rows, {*top});
    return rows;
  }
  if (const auto* unnest = plan.as<UnnestStep>()) {
    TRY_ASSIGN(rows, stream(plan.inputs[0]));
    rows.in_arrival_order = false;
    return add(rows, make_unnest_flow(context_, *rows.flow, unnest->array), {});
  }
  if (const auto* step = plan.as<ExchangeStep>()) {
    TRY_ASSIGN(rows, stream(plan.inputs[0]));
    TRY_ASSIGN(const Stream inbox, stream(plan.inputs[1]));
    rows.in_arrival_order = false;
    return add(rows, step->exchange->make_flow(context_, *rows.flow, *inbox.flow), "exchange");
  }
  // The order of rows counts only under a limit or a window, which look for their sort themselves.
  if (plan.as<SortStep>() != nullptr) return stream(plan.inputs[0], limit);
  if (plan.as<FilterStep>() != nullptr) return stream_filter(plan);
  if (plan.is_stream_step()) return stream_records(plan);
  if (plan.as<UnionStep>() != nullptr) return stream_union(plan);
  if (plan.as<GroupStep>() != nullptr) return stream_group(plan);
  if (plan.as<JoinStep>() != nullptr) return stream_join(plan);
  if (plan.as<LimitStep>() != nullptr) return stream_limit(plan);
  if (plan.as<WindowStep>() != nullptr) return stream_windows(plan, limit);
  return unmaintainable("one of its steps is for queries only", {});
}

Result<FlowPlanner::Stream> FlowPlanner::stream_filter(const Plan& plan) {
  std::vector<Expression> fixed;
  std::vector<MovingTerm> moving;
  std::optional<RankLimit> limit;
  for (Expression& term : terms_of(plan.as<FilterStep>()->condition)) {
    if (const auto most = upper_limit(term); most && (!limit || most->first > limit->field))
      limit = {most->first, static_cast<uint64_t>(most->second)};
    std::optional<MovingTerm> moves = as_moving_term(term);
    if (!moves) {
      fixed.push_back(std::move(term));
    } else if (!moving.empty() && moving.back().value == moves->value) {
      std::ranges::move(moves->bounds, std::back_inserter(moving.back().bounds));
    } else {
      moving.push_back(std::move(*moves));
    }
  }
  TRY_ASSIGN(Stream rows, stream(plan.inputs[0], limit));
  if (!fixed.empty()) add(rows, make_filter_flow(context_, *rows.flow, all_of_terms(std::move(fixed))), {});
  for (MovingTerm& term : moving) keep_moving(rows, term.value, std::move(term.bounds));
  return rows;
}

// Stores the rows in order of the value, so that the clock finds those which come and go.
void FlowPlanner::keep_moving(Stream& stream, const Expression& value, std::vector<TimeBound> bounds) {
  facts_.reads_clock = true;
  const size_t width = stream.flow->width();
  const std::optional<size_t> time = stream.time;
  std::vector<Expression> fields = columns_of_types(stream.flow->field_types());
  const size_t place = value.is_column() ? value.index : width;
  if (!value.is_column()) fields.push_back(value);
  project(stream, fields);
  add(stream, make_filter_flow(context_, *stream.flow, is_not_null(Expression::column(place, value.type))),
      {});
  number(stream, place);
  std::vector<size_t> columns(width);
  std::iota(columns.begin(), columns.end(), 0);
  add(stream, make_scan_flow(context_, *hold(write(stream, false)), std::move(columns), std::move(bounds)),
      {});
  stream.time = time;
  remember(stream);
}

Result<FlowPlanner::Stream> FlowPlanner::stream_union(const Plan& plan) {
  Stream all;
  std::vector<UnionInput> inputs;
  for (const Plan& input : plan.inputs) {
    TRY_ASSIGN(Stream rows, stream(input));
    number(rows);
    all.time = inputs.empty() || all.time == rows.time ? rows.time : std::nullopt;
    all.sources.merge(rows.sources);
    inputs.push_back({rows.flow, std::ssize(plan.inputs), std::ssize(inputs)});
  }
  return add(all, make_union_flow(context_, std::move(inputs)), {});
}

Result<FlowPlanner::Stream> FlowPlanner::stream_group(const Plan& plan) {
  const GroupStep& step = *plan.as<GroupStep>();
  TRY_ASSIGN(Stream rows, stream(plan.inputs[0]));
  if (step.looks_up) add(rows, make_reload_flow(context_, *rows.flow, step.keys), "reload");
  std::string kind = "group";
  for (const StatefulExpression& call : step.aggregates) {
    if (!call.function.aggregate->can_retract() && !call.function.retracting)
      return unmaintainable(concat(call.name, "() cannot take back a row"), call.span);
    kind += concat(' ', call.name);
  }
  const auto time_key = [&](const auto& test) -> std::optional<size_t> {
    for (size_t i = 0; i < step.keys.size(); ++i) {
      if (test(step.keys[i])) return i;
    }
    return std::nullopt;
  };
  const auto rising =
      time_key([&](const Expression& key) { return rows.time && follows_time(key, *rows.time); });
  add(rows, make_group_flow(context_, *rows.flow, step, rising), kind);
  rows.time = time_key([&](const Expression& key) { return rows.time && is_bucket_of(key, *rows.time); });
  rows.in_arrival_order = false;
  if (rows.time) return rows;
  remember(rows);
  for (const TypeId time : {TypeId::kTimestamp, TypeId::kDate}) {
    if (needs_time_ && !rows.time)
      rows.time = time_key([&](const Expression& key) { return key.type.id() == time; });
  }
  return rows;
}

Result<FlowPlanner::Stream> FlowPlanner::stream_join(const Plan& plan) {
  const JoinStep& step = *plan.as<JoinStep>();
  if (step.kind == JoinStep::Kind::kAsof) return stream_asof(plan);
  TRY_ASSIGN(Stream rows, stream(plan.inputs[0]));
  TRY_ASSIGN(Stream right, stream(plan.inputs[1]));
  const bool unique_right = keeps_left_rows_apart(plan);
  JoinedRows joined{unique_right};
  find_reloaded_sides(plan, joined);
  for (size_t i = 0; i < sources_.size(); ++i) {
    if (reads_tables(plan.inputs[1], sources_[i].get())) joined.sources.push_back(i);
  }
  const bool joins_single_rows = is_unique_on(plan.inputs[0], {}) && is_unique_on(plan.inputs[1], {});
  if (step.keys.empty() && !joins_single_rows && !joined.sources.empty() &&
      (step.gives_right() || step.residual))
    facts_.notices.emplace(
        "a join or a subquery has no equality between its sides, so each change of one reads all rows of the "
        "other");
  remember(right);
  add(rows, make_join_flow(context_, *rows.flow, *right.flow, step, joined), "join");
  rows.in_arrival_order = rows.in_arrival_order && unique_right;
  if (step.kind == JoinStep::Kind::kFull) rows.time.reset();
  return rows;
}

Result<FlowPlanner::Stream> FlowPlanner::stream_records(const Plan& plan) {
  std::vector<Flow*> inputs;
  for (const Plan& input : plan.inputs) {
    TRY_ASSIGN(Stream rows, stream(input));
    remember(rows);
    inputs.push_back(rows.flow);
  }
  Stream rows;
  rows.in_arrival_order = true;
  if (const auto* groups = plan.as<StreamGroupStep>()) {
    facts_.reads_clock = facts_.reads_clock || groups->idle_timeout != 0;
    if (groups->is_windowed()) rows.time = groups->time_field();
    return add(rows, make_stream_group_flow(context_, *inputs[0], *groups), "panes");
  }
  if (const auto* join = plan.as<StreamJoinStep>()) {
    facts_.reads_clock = facts_.reads_clock || join->idle_timeout != 0;
    facts_.merges_sources = true;
    const auto make =
        join->right == StreamJoinStep::Right::kStream ? make_stream_join_flow : make_table_join_flow;
    return add(rows, make(context_, *inputs[0], *inputs[1], *join, types_of(plan.fields)), "records");
  }
  if (const auto* changes = plan.as<ChangeRecordsStep>())
    return add(rows, make_change_records_flow(context_, *inputs[0], *changes), {});
  rows.time = plan.fields.size() - 1;
  return add(rows, make_append_flow(context_, std::move(inputs), *plan.as<AppendStep>()), "append");
}

// May give one more field than its rows have.
Result<FlowPlanner::Stream> FlowPlanner::stream_threshold(Threshold threshold) {
  TRY_ASSIGN(Stream rows, stream(*threshold.rows));
  TRY_ASSIGN(Stream total, stream(*threshold.total));
  order_by_columns(rows, {&threshold.value, 1});
  project(total, {&threshold.bound, 1});
  remember(total);
  return add(rows,
             make_threshold_flow(context_, *rows.flow, *total.flow, threshold.value, threshold.inclusive),
             "threshold");
}

void FlowPlanner::keep_top(Stream& stream, TopFlowPlan top) {
  top.by_time = !top.step.order.empty() && top.step.order[0].expression.index == stream.time;
  if (!place_of_column(top.step.partition, stream.time)) {
    remember(stream);
    facts_.ranks_across_time = true;
  }
  add(stream, make_top_flow(context_, *stream.flow, std::move(top)), "top");
}

Result<FlowPlanner::Stream> FlowPlanner::stream_limit(const Plan& plan) {
  const LimitStep& step = *plan.as<LimitStep>();
  std::vector<const ProjectStep*> projections;
  const Plan* sorted = plan.inputs.data();
  for (; sorted->as<ProjectStep>() != nullptr; sorted = sorted->inputs.data())
    projections.push_back(sorted->as<ProjectStep>());
  const auto* sort = sorted->as<SortStep>();
  if (sort == nullptr || sort->keys.empty())
    return unmaintainable("LIMIT needs an ORDER BY of its own here, to say which rows stay", step.count.span);
  TRY_ASSIGN(const uint64_t count, row_count(step.count, INT64_MAX));
  TRY_ASSIGN(const uint64_t offset, row_count(step.offset, 0));
  TRY_ASSIGN(Stream rows, stream(sorted->inputs[0]));
  keep_top(rows, {{.order = sort->keys, .count = count + offset}});
  if (offset != 0) add(rows, make_recomputing_flow(context_, *rows.flow, {}, *sort, step), "offset");
  for (; !projections.empty(); projections.pop_back()) project(rows, projections.back()->expressions);
  return rows;
}

}  // namespace freshet
