#include "plan/views/acceleration.h"

#include "function/aggregate_combinators.h"
#include "plan/time_order.h"
#include "plan/views/bucket_probe.h"
#include "plan/views/summary_match.h"

namespace freshet {
namespace {

// Each stretch between them is a scan of its own.
constexpr size_t kMostViewRanges = 8;

bool is_all_time(TimeRange range) { return range.first == INT64_MIN && range.last == INT64_MAX; }

// Of the relation's own time, or all of them if the times are of another column.
Result<uint64_t> rows_during(const Relation& relation, std::optional<size_t> column, const TimeSet& times) {
  if (times.empty()) return 0;
  if (!column || column != relation.time_column) return relation.rows.rows();
  uint64_t rows = 0;
  for (const TimeRange range : times.ranges()) {
    TRY_ASSIGN(const uint64_t more, relation.rows.count_within(range));
    rows += more;
  }
  return rows;
}

// One way to answer a grouping.
struct Route {
  ViewCoverage view;
  SummaryMatch match;
  TimeSet from_view;
  TimeSet from_table;
  Acceleration cost;

  const ViewSummary& summary() const { return *view.summary; }
  std::optional<size_t> table_time() const {
    return summary().time ? std::optional(summary().time->column) : std::nullopt;
  }
  std::optional<size_t> view_time() const {
    return summary().time ? std::optional(summary().key_columns[summary().time->key]) : std::nullopt;
  }
};

// A NULL time is in no range, so where there may be one, a query that asks for all times is not divided.
Status divide_times(Runtime& runtime, Route& route) {
  const ViewSummary& summary = route.summary();
  const bool has_own_time = summary.time && route.table_time() == summary.grouping.table->time_column;
  const bool is_whole = route.view.doubtful.empty() && is_all_time(route.match.let_in);
  if (!has_own_time && !route.view.doubtful.empty()) return fail(ErrorCode::kUnsupported, route.view.reason);
  if (!has_own_time && !is_whole && is_all_time(route.match.asked))
    return fail(ErrorCode::kUnsupported, "it has only the rows of certain times");
  route.from_view = TimeSet(route.match.let_in);
  if (!is_whole) {
    TimeSet sound = std::exchange(route.from_view, {});
    sound.remove(route.view.doubtful);
    std::vector<TimeRange> ranges(sound.ranges().begin(), sound.ranges().end());
    std::ranges::sort(ranges, std::greater(), [](TimeRange range) {
      return std::pair((range.last / 2) - (range.first / 2), range.first);
    });
    ranges.resize(std::min(ranges.size(), kMostViewRanges));
    BucketProbe buckets(runtime, summary.grouping.keys[summary.time->key], summary.time->column);
    for (const TimeRange range : ranges) route.from_view.add(buckets.whole_buckets(range));
  }
  route.from_table = TimeSet(route.match.asked);
  route.from_table.remove(route.from_view);
  return {};
}

Result<Route> find_route(BindContext& context, const Grouping& grouping, ViewCoverage view) {
  Route route{std::move(view)};
  TRY_ASSIGN(route.match, match_summary(context.runtime, grouping, route.summary()));
  context.uses_parameter_values = true;
  TRY(divide_times(context.runtime, route));
  const Relation& table = *grouping.table;
  TRY_ASSIGN(const uint64_t in_view, rows_during(*route.view.output, route.view_time(), route.from_view));
  TRY_ASSIGN(const uint64_t in_table, rows_during(table, route.table_time(), route.from_table));
  TRY_ASSIGN(const uint64_t asked, rows_during(table, route.table_time(), TimeSet(route.match.asked)));
  if (route.from_view.empty() || (route.view.is_behind && in_table == asked)) {
    const bool is_doubted = !route.view.doubtful.within(route.match.asked).empty();
    return fail(ErrorCode::kUnsupported,
                is_doubted ? route.view.reason : "the range of time holds none of its buckets whole");
  }
  route.cost = {route.view.output, in_view + in_table, asked};
  return route;
}

void add_time_limits(Plan& scan, std::optional<size_t> column, TimeRange range) {
  Conditions limits;
  for (const auto& [symbol, time] : {std::pair(">=", range.first), std::pair("<=", range.last)}) {
    if (time == INT64_MIN || time == INT64_MAX) continue;
    limits.push_back(operator_call(
        symbol,
        list_of(column_at(scan, *column), Expression::constant(Value::integer(time, TypeId::kTimestamp)))));
  }
  add_filter(scan, std::move(limits));
}

// Its parts have the query's keys, a column for each aggregate, and perhaps a time within the part.
class Merger {
 public:
  Merger(const Plan& original, const Grouping& grouping, const Route& route)
      : original_(original),
        grouping_(grouping),
        route_(route),
        needs_time_(std::ranges::any_of(route.match.parts, [](const auto& part) {
          return part.merging.kind == PartMerging::Kind::kByTime;
        })) {}

  Result<Plan> plan() const {
    std::map<int64_t, Plan> by_time;
    for (const TimeRange range : route_.from_view.ranges()) by_time[range.first] = from_view(range);
    for (const TimeRange range : route_.from_table.ranges()) {
      TRY_ASSIGN(by_time[range.first], from_table(range));
    }
    std::vector<Plan> parts;
    parts.reserve(by_time.size());
    for (auto& [time, part] : by_time) parts.push_back(std::move(part));
    const auto is_in_order = [&](const Plan& part) { return part.time_column == original_.time_column; };
    const bool are_in_order =
        std::ranges::all_of(parts, is_in_order) && route_.table_time() == grouping_.table->time_column;
    const bool is_one_in_order = parts.size() == 1 && is_in_order(parts[0]);
    Plan all = make_union(std::move(parts));
    if (original_.time_column && !are_in_order && !is_one_in_order)
      all = Plan::over(std::move(all),
                       SortStep{{{Expression::column(*original_.time_column,
                                                     original_.fields[*original_.time_column].type)}}});
    all.time_column = original_.time_column;
    return merged(std::move(all));
  }

 private:
  Plan from_view(TimeRange range) const {
    Plan rows = Plan::scan(route_.view.output);
    add_time_limits(rows, route_.view_time(), range);
    add_filter(rows, route_.match.filter);
    std::vector<Expression> columns = route_.match.keys;
    for (const SummaryMatch::Part& part : route_.match.parts) columns.push_back(column_at(rows, part.column));
    if (needs_time_) columns.push_back(cast_to(column_at(rows, *route_.view_time()), TypeId::kTimestamp));
    const std::optional<size_t> key = original_.time_column;
    const bool is_in_order = key && rows.time_column && follows_time(columns[*key], *rows.time_column);
    Plan part = Plan::project(std::move(rows), std::move(columns));
    part.time_column = is_in_order ? key : std::nullopt;
    return part;
  }

  Result<Plan> from_table(TimeRange range) const {
    Plan rows = Plan::scan(grouping_.table);
    add_time_limits(rows, route_.table_time(), range);
    add_filter(rows, grouping_.filter);
    std::vector<StatefulExpression> calls = grouping_.aggregates;
    for (size_t i = 0; i < calls.size(); ++i) {
      if (route_.match.parts[i].merging.kind == PartMerging::Kind::kState)
        calls[i] = state_call(std::move(calls[i]));
    }
    if (needs_time_) {
      TRY_ASSIGN(
          calls.emplace_back(),
          aggregate_call("min", list_of(cast_to(column_at(rows, *route_.table_time()), TypeId::kTimestamp))));
    }
    add_grouping(rows, grouping_.keys, std::move(calls));
    return rows;
  }

  Result<StatefulExpression> merging_call(const Plan& parts, size_t aggregate) const {
    const PartMerging& merging = route_.match.parts[aggregate].merging;
    std::vector<Expression> arguments = list_of(column_at(parts, grouping_.keys.size() + aggregate));
    if (merging.kind == PartMerging::Kind::kByTime)
      arguments.push_back(column_at(parts, parts.fields.size() - 1));
    if (merging.kind != PartMerging::Kind::kState)
      return aggregate_call(merging.function, std::move(arguments));
    const StatefulExpression& call = grouping_.aggregates[aggregate];
    return StatefulExpression{call.name + "merge", merging_states(call.function), std::move(arguments)};
  }

  Result<Plan> merged(Plan parts) const {
    std::vector<Expression> keys = leading_columns(parts, grouping_.keys.size());
    std::vector<StatefulExpression> calls;
    for (size_t i = 0; i < grouping_.aggregates.size(); ++i) {
      TRY_ASSIGN(calls.emplace_back(), merging_call(parts, i));
    }
    add_grouping(parts, std::move(keys), calls);
    std::vector<Expression> columns = parts.columns();
    for (size_t i = 0; i < calls.size(); ++i) {
      Expression& result = columns[grouping_.keys.size() + i];
      // A sum of no counts is NULL.
      if (calls[i].name == "sum")
        result = Expression::of(Expression::Kind::kCoalesce, TypeId::kInt64,
                                list_of(result, Expression::constant(Value::integer(0))));
      result = cast_to(std::move(result), original_.fields[grouping_.keys.size() + i].type);
    }
    Plan whole = Plan::project(std::move(parts), std::move(columns));
    whole.fields = original_.fields;
    whole.time_column = original_.time_column;
    return whole;
  }

  const Plan& original_;
  const Grouping& grouping_;
  const Route& route_;
  bool needs_time_;
};

class Accelerator {
 public:
  Accelerator(BindContext& context, const SummaryFinder& find) : context_(context), find_(find) {}

  // `is_cut` says that a LIMIT above takes the rows in whatever order they come.
  Status visit(Plan& plan, bool is_cut) {
    if (const std::optional<Grouping> grouping = is_worth_a_look(plan) ? grouping_of(plan) : std::nullopt)
      return answer(plan, *grouping, is_cut);
    if (plan.as<LimitStep>() != nullptr) is_cut = true;
    if (const auto* sort = plan.as<SortStep>();
        plan.as<GroupStep>() != nullptr || (sort != nullptr && !sort->keys.empty()))
      is_cut = false;
    for (Plan& input : plan.inputs) TRY(visit(input, is_cut));
    return {};
  }

  AccelerationReport report;

 private:
  static bool is_worth_a_look(const Plan& plan) {
    const Plan* source = &plan;
    while (source->inputs.size() == 1) source = source->inputs.data();
    return plan.as<GroupStep>() != nullptr && source->as<ScanStep>() != nullptr &&
           source->as<ScanStep>()->relation->followers != 0;
  }

  void miss(const Relation& view, std::string_view reason) {
    report.misses.insert(concat("View ", view.name, " is not used: ", reason));
  }

  Status answer(Plan& plan, const Grouping& grouping, bool is_cut) {
    const bool has_one_order = grouping.keys.empty() || (grouping.keys.size() == 1 && plan.time_column);
    std::optional<Route> best;
    for (ViewCoverage& view : find_(*grouping.table)) {
      const std::shared_ptr<Relation> output = view.output;
      Result<Route> route =
          is_cut && !has_one_order
              ? fail(ErrorCode::kUnsupported, "a LIMIT without an ORDER BY would take other groups")
              : find_route(context_, grouping, std::move(view));
      if (!route && route.error().code() != ErrorCode::kUnsupported) return std::move(route.error());
      if (!route) {
        miss(*output, route.error().message());
        continue;
      }
      if (best && route->cost.rows_read < best->cost.rows_read) std::swap(*best, *route);
      if (best) {
        miss(*route->view.output, "another view has no more rows to read");
      } else {
        best = std::move(*route);
      }
    }
    if (!best) return {};
    TRY_ASSIGN(Plan merged, Merger(plan, grouping, *best).plan());
    plan = std::move(merged);
    report.used.push_back(best->cost);
    if (!grouping.table->warning.empty()) context_.notices.insert(grouping.table->warning);
    return {};
  }

  BindContext& context_;
  const SummaryFinder& find_;
};

}  // namespace

Result<AccelerationReport> accelerate(BindContext& context, Plan& plan, const SummaryFinder& find) {
  Accelerator accelerator(context, find);
  TRY(accelerator.visit(plan, false));
  return std::move(accelerator.report);
}

}  // namespace freshet
