#include "plan/views/rollup_plan.h"

#include "base/hash.h"
#include "plan/building.h"
#include "plan/optimizer/optimizer.h"
#include "plan/views/maintainable.h"
#include "plan/views/rollup_rules.h"

namespace freshet {
namespace {

// A column of a scan.
struct Origin {
  ScanStep* scan;
  size_t column;  // of its relation
  // Whether an outer join may give NULL in its place.
  bool padded = false;
};

// Casts among integers, or among texts, keep values apart and alike.
const Expression* without_widening(const Expression& value) {
  if (value.name != "cast") return &value;
  const Type& from = value.arguments[0].type;
  const bool widens =
      (from.is_integer() && value.type.is_integer()) || (from.is_text() && value.type.is_text());
  return widens ? without_widening(value.arguments[0]) : &value;
}

// The stored column that a value over the plan is, through filters, projections and joins alone.
std::optional<Origin> origin_of(Plan& plan, const Expression& written) {
  const Expression& value = *without_widening(written);
  if (!value.is_column()) return std::nullopt;
  if (auto* scan = plan.as<ScanStep>()) return Origin{scan, scan->columns[value.index]};
  if (const auto* projection = plan.as<ProjectStep>())
    return origin_of(plan.inputs[0], projection->expressions[value.index]);
  const auto* join = plan.as<JoinStep>();
  if (join == nullptr && !plan.is_one_of<FilterStep, UnnestStep>()) return std::nullopt;
  const size_t width = plan.inputs[0].fields.size();
  if (value.index < width) return origin_of(plan.inputs[0], value);
  if (join == nullptr || !join->gives_right()) return std::nullopt;
  std::optional<Origin> origin =
      origin_of(plan.inputs[1], Expression::column(value.index - width, value.type));
  if (origin && join->kind != JoinStep::Kind::kInner) origin->padded = true;
  return origin;
}

void list_scans(const Plan& plan, std::vector<std::shared_ptr<Relation>>& relations) {
  if (const auto* scan = plan.as<ScanStep>()) relations.push_back(scan->relation);
  for (const Plan& input : plan.inputs) list_scans(input, relations);
}

template <class Step>
bool has_step(const Plan& plan) {
  return plan.as<Step>() != nullptr || std::ranges::any_of(plan.inputs, has_step<Step>);
}

// A LATERAL subquery may have others.
bool has_own_windows(const Plan& plan) {
  if (plan.as<GroupStep>() != nullptr || plan.inputs.size() != 1) return false;
  return plan.as<WindowStep>() != nullptr || has_own_windows(plan.inputs[0]);
}

// The query's own grouping, once any ORDER BY above it has been taken out; or null.
Plan* bare_grouping(Plan& plan) {
  if (plan.as<SortStep>() != nullptr) {
    drop_step(plan);
    return bare_grouping(plan);
  }
  if (plan.is_one_of<ProjectStep, FilterStep, WindowStep>()) return bare_grouping(plan.inputs[0]);
  return plan.as<GroupStep>() != nullptr ? &plan : nullptr;
}

bool is_key(const Plan& plan, size_t field, size_t key) {
  if (plan.as<GroupStep>() != nullptr) return field == key;
  const auto* projection = plan.as<ProjectStep>();
  if (projection == nullptr)
    return field < plan.inputs[0].fields.size() && is_key(plan.inputs[0], field, key);
  const Expression& value = projection->expressions[field];
  return value.is_column() && is_key(plan.inputs[0], value.index, key);
}

Expression parameter(RollupPlan::Parameter which, const Type& type) {
  Expression value = Expression::of(Expression::Kind::kParameter, type, {});
  value.index = which;
  return value;
}

Error no_bucket(Span span) {
  return fail(ErrorCode::kUnsupported, "continuous aggregate view must include a valid time bucket function")
      .at(span);
}

class RollupPlanner {
 public:
  RollupPlanner(BindContext& context, Span span) : context_(context), span_(span) {}

  Result<RollupPlan> plan(Plan plan, ColumnStore& store) && {
    if (has_step<FillStep>(plan))
      return invalid_rollup_query("gaps are filled when it is read, not in its definition", span_);
    if (has_step<SystemStep>(plan)) return invalid_rollup_view("it cannot read a system table", span_);
    TRY(check_same_for_all_users(plan));
    TRY(find_sources(plan));
    if (context_.refuses_rollup_windows && has_own_windows(plan))
      return invalid_rollup_query(
          "it cannot have window functions, unless timescaledb.enable_cagg_window_functions is on", span_);
    if (bare_grouping(plan) == nullptr)
      return no_bucket(span_).with_hint("it needs GROUP BY time_bucket(...)");
    optimize(plan, Purpose::kMaintenance);
    Plan& grouping = *bare_grouping(plan);
    TRY(find_bucket(grouping));
    TRY(check_windows(plan));
    while (result_.bucket_field < plan.fields.size() && !is_key(plan, result_.bucket_field, key_))
      ++result_.bucket_field;
    if (result_.bucket_field == plan.fields.size())
      return invalid_rollup_query("its time bucket must be one of its columns", result_.bucket.span);
    if (const auto& lower = result_.sources[0]->rollup) TRY(check_hierarchy(result_, *lower));
    if (has_node(plan, varies))
      context_.notices.emplace(
          "using non-immutable functions in continuous aggregate view may lead to inconsistent results on "
          "rematerialization");
    find_joined_keys(grouping.inputs[0]);
    describe_history(grouping, store);
    result_.states = grouping;
    result_.states.as<GroupStep>()->saves = true;
    result_.states.fields = result_.history->fields;
    TRY(complete(result_.states));
    TRY(complete(grouping));
    result_.rows = std::move(plan);
    // Errors while it runs have no statement to point into.
    result_.rows.move_to({});
    result_.states.move_to({});
    result_.bucket.move_to({});
    return std::move(result_);
  }

 private:
  const Type& time_type() const { return result_.bucket.type; }

  Status find_sources(const Plan& plan) {
    list_scans(plan, scanned_);
    const auto is_timed = [](const auto& relation) { return relation->hypertable.has_value(); };
    auto hypertable = std::ranges::find_if(scanned_, is_timed);
    if (hypertable == scanned_.end())
      return invalid_rollup_view("it must read a hypertable, which create_hypertable() makes of a table",
                                 span_);
    if (std::ranges::count_if(scanned_, is_timed) > 1 && context_.hypertables_named > 1)
      return invalid_rollup_view("only one hypertable is allowed, and only once", span_);
    if (!context_.views_read.empty()) return invalid_rollup_view("it cannot read a plain view", span_);
    result_.sources = {*hypertable};
    for (const auto& relation : scanned_) {
      if (std::ranges::count(result_.sources, relation) != 0) continue;
      if (relation->kind != ast::ObjectKind::kTable)
        return invalid_rollup_view("only ordinary tables can be joined to its hypertable", span_);
      result_.sources.push_back(relation);
    }
    return {};
  }

  // Buckets are computed apart, so no window may reach from one into another.
  Status check_windows(const Plan& plan) const {
    if (plan.as<GroupStep>() != nullptr) return {};
    const auto is_bucket = [&](const Expression& key) {
      return key.is_column() && is_key(plan.inputs[0], key.index, key_);
    };
    if (const auto* step = plan.as<WindowStep>()) {
      for (const Window& window : step->windows) {
        if (std::ranges::none_of(window.partition, is_bucket))
          return invalid_rollup_query("its windows must be partitioned by its time bucket", window.span);
      }
    }
    return check_windows(plan.inputs[0]);
  }

  // It also lets the parameters bound the hypertable's scan.
  Status find_bucket(Plan& grouping) {
    const std::vector<Expression>& keys = grouping.as<GroupStep>()->keys;
    const auto is_bucket = [](const Expression& key) { return key.name == "time_bucket"; };
    key_ = static_cast<size_t>(std::ranges::find_if(keys, is_bucket) - keys.begin());
    if (key_ == keys.size()) return no_bucket(span_);
    Expression& bucket = result_.bucket = keys[key_];
    if (std::ranges::any_of(keys, [&](const Expression& key) { return is_bucket(key) && !(key == bucket); }))
      return fail(ErrorCode::kUnsupported,
                  "continuous aggregate view cannot contain multiple time bucket functions")
          .at(span_);
    TRY(check_rollup_bucket(bucket));
    const std::optional<Origin> time = origin_of(grouping.inputs[0], bucket.arguments[1]);
    if (!time || time->scan->relation != result_.sources[0] ||
        time->column != result_.sources[0]->time_column)
      return fail(ErrorCode::kUnsupported,
                  "time bucket function must reference the primary hypertable dimension column")
          .at(bucket.span);
    if (time->padded)
      return invalid_rollup_view("its hypertable must not be on the right of a LEFT JOIN", span_);
    bucket.arguments[1] = Expression::column(0, bucket.arguments[1].type);
    bound_scans(grouping);
    return {};
  }

  // There are several where a LATERAL subquery takes its outer values from a copy.
  void bound_scans(Plan& plan) const {
    for (Plan& input : plan.inputs) bound_scans(input);
    auto* scan = plan.as<ScanStep>();
    if (scan == nullptr || scan->relation != result_.sources[0]) return;
    scan->bounds.push_back({parameter(RollupPlan::kFirstTime, time_type()), false});
    scan->bounds.push_back({parameter(RollupPlan::kLastTime, time_type()), true});
  }

  void find_joined_keys(Plan& plan) {
    for (Plan& input : plan.inputs) find_joined_keys(input);
    const auto* join = plan.as<JoinStep>();
    for (size_t i = 0; join != nullptr && i < join->keys.size(); ++i) {
      std::optional<Origin> own = origin_of(plan.inputs[0], join->keys[i].left);
      std::optional<Origin> other = origin_of(plan.inputs[1], join->keys[i].right);
      if (!own || !other || join->keys[i].nulls_match) continue;
      if (own->scan->relation != result_.sources[0]) std::swap(own, other);
      const std::shared_ptr<Relation>& table = other->scan->relation;
      if (own->scan->relation == result_.sources[0] && std::ranges::count(scanned_, table) == 1)
        result_.joined_keys.push_back({table.get(), other->column, own->column});
    }
  }

  void describe_history(const Plan& grouping, ColumnStore& store) {
    const GroupStep& step = *grouping.as<GroupStep>();
    Relation& history = *(result_.history = std::make_shared<Relation>());
    history.fields.assign(grouping.fields.begin(), grouping.fields.begin() + std::ssize(step.keys));
    history.fields.push_back({"", TypeId::kBlob});
    history.time_column = key_;
    history.rows = RowSet(store, history.shape());
    std::string description;
    for (const Field& field : history.fields) description += concat(field.type.name(), ',');
    for (const StatefulExpression& call : step.aggregates)
      description += concat(call.name, ' ', call.function.result.name(), ',');
    result_.signature = hash_bytes(description);
  }

  // Gives a grouping its history, and leaves the buckets that are asked for, in order.
  Status complete(Plan& grouping) const {
    const size_t keys = grouping.as<GroupStep>()->keys.size();
    ScanStep& history = *grouping.inputs.emplace_back(Plan::scan(result_.history)).as<ScanStep>();
    Conditions conditions;
    for (const bool upper : {false, true}) {
      const Expression bound =
          parameter(upper ? RollupPlan::kLastBucket : RollupPlan::kFirstBucket, time_type());
      history.bounds.push_back({bound, upper});
      TRY_ASSIGN(conditions.emplace_back(),
                 call_scalar(context_, upper ? "<=" : ">=", list_of(column_at(grouping, key_), bound), {}));
    }
    SortStep sort{{{column_at(grouping, key_)}}};
    for (size_t key = 0; key < keys; ++key) {
      if (key != key_) sort.keys.push_back({column_at(grouping, key)});
    }
    add_filter(grouping, std::move(conditions));
    grouping = Plan::over(std::move(grouping), std::move(sort));
    return {};
  }

  BindContext& context_;
  Span span_;
  RollupPlan result_;
  // A relation for each scan.
  std::vector<std::shared_ptr<Relation>> scanned_;
  // Which key the bucket is.
  size_t key_ = 0;
};

}  // namespace

int64_t approximate_micros(const Interval& interval) {
  constexpr int64_t kMostDays = INT64_MAX / kMicrosPerDay;
  const IntervalLength length = length_of(interval);
  return saturated_sum(std::clamp(length.days, -kMostDays, kMostDays) * kMicrosPerDay, length.micros);
}

int64_t RollupPlan::width_in_ticks() const {
  if (width().type().is_integer()) return width().as_integer();
  return TimeScale(bucket.type).tick_from(approximate_micros(width().as_interval()));
}

bool RollupPlan::has_zone() const {
  return std::ranges::any_of(bucket.arguments,
                             [](const Expression& argument) { return argument.type.is_text(); });
}

Result<RollupPlan> plan_rollup(BindContext& context, const ast::Query& query, Plan plan, ColumnStore& store) {
  TRY(check_rollup_clauses(query));
  return RollupPlanner(context, query.span).plan(std::move(plan), store);
}

}  // namespace freshet
