#include "plan/optimizer/ties.h"

#include <bit>
#include <numeric>

#include "plan/building.h"
#include "plan/uniqueness.h"

namespace freshet {
namespace {

// Room for the row ids of any table; those of a view's rows may use more, and then merely mix in a union.
constexpr int kRowIdBits = 48;

struct Arrival {
  size_t column = 0;
  // Whether it tells all rows apart.
  bool unique = true;
  int bits = kRowIdBits;
};

// The step that decides the order of the plan's rows.
const Plan& order_source(const Plan& plan) {
  const bool passes = plan.is_one_of<FilterStep, ProjectStep, WindowStep, LimitStep, TopStep>();
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): callers pass a node of a tree that lasts.
  return passes ? order_source(plan.inputs[0]) : plan;
}

bool is_unordered(const Window& window) { return window.order.empty(); }

// Windows that all have an order of their own end it, whether or not they have needed a sort for their ties.
bool has_asked_order(const Plan& plan) {
  const auto* step = plan.as<WindowStep>();
  if (step != nullptr && std::ranges::none_of(step->windows, is_unordered)) return false;
  if (&order_source(plan) != &plan) return has_asked_order(plan.inputs[0]);
  const auto* sort = plan.as<SortStep>();
  return sort != nullptr && !sort->settles_ties;
}

// Whether arrival alone tells the rows apart.
bool arrives_one_by_one(const Plan& plan) {
  if (const auto* scan = plan.as<ScanStep>()) return scan->relation->has_arrival;
  if (plan.inputs.empty()) return true;
  const bool passes =
      plan.as<JoinStep>() != nullptr
          ? keeps_left_rows_apart(plan)
          : plan.is_one_of<FilterStep, ProjectStep, WindowStep, SortStep, LimitStep, TopStep>();
  return passes && arrives_one_by_one(plan.inputs[0]);
}

// Whether a query gives its rows in the order of their ties. An earlier sort went by the time and the values
// that they had then.
bool is_settled(const Plan& plan) {
  const Plan& source = order_source(plan);
  const auto* sort = source.as<SortStep>();
  const bool is_sorted = sort != nullptr && sort->settles_ties && (plan.time_column || !source.time_column);
  return (is_sorted || source.inputs.empty()) && arrives_one_by_one(source);
}

// The table whose rows these are, in its order; or null.
const Relation* stored_source(const Plan& plan) {
  const Plan& source = order_source(plan);
  if (const auto* sort = source.as<SortStep>())
    return sort->settles_ties ? stored_source(source.inputs[0]) : nullptr;
  const auto* scan = source.as<ScanStep>();
  return scan != nullptr ? scan->relation.get() : nullptr;
}

// For a step that gives its first input's fields and then its own, once that input has grown beyond `width`.
// The new fields go to the end. Gives where the input's `column` is then.
size_t take_new_fields(Plan& plan, size_t width, size_t column) {
  const std::vector<Field>& input = plan.inputs[0].fields;
  const auto first_new = static_cast<ptrdiff_t>(width);
  const size_t own = plan.fields.size() - width;
  plan.fields.insert(plan.fields.begin() + first_new, input.begin() + first_new, input.end());
  if (own != 0 && input.size() != width) {
    std::vector<Expression> columns = plan.columns();
    std::rotate(columns.begin() + first_new, columns.begin() + std::ssize(input), columns.end());
    plan = Plan::project(std::move(plan), std::move(columns));
  }
  return column < width ? column : column + own;
}

Arrival number_rows(Plan& plan) {
  add_running_call(plan, "row_number", {}, {});
  return {plan.fields.size() - 1};
}

std::optional<Arrival> expose_arrival(Plan& plan);

Expression after_earlier_inputs(Expression arrival, int64_t offset) {
  Expression call = Expression::of(Expression::Kind::kCall, TypeId::kInt64, list_of(std::move(arrival)));
  call.name = concat("arrival ", offset);
  call.kernel = [offset](const Call& rows) -> Status {
    auto* results = rows.result.extend<int64_t>(rows.rows);
    TRY_ALLOC(results);
    const Vector& ids = rows.arguments[0];
    for (size_t row = 0; row < rows.rows; ++row)
      results[row] = offset | (ids.is_null(row) ? 0 : ids.values<int64_t>()[row]);
    return {};
  };
  return call;
}

std::optional<Arrival> expose_in_union(Plan& plan) {
  const size_t width = plan.fields.size();
  Arrival all{.column = width, .unique = false};
  std::vector<Expression> arrivals;
  for (Plan& input : plan.inputs) {
    const std::optional<Arrival> arrival = expose_arrival(input);
    if (arrival) all.bits = std::max(all.bits, arrival->bits);
    arrivals.push_back(arrival ? column_at(input, arrival->column) : Expression::constant(Value::integer(0)));
  }
  const int shift = all.bits;
  all.bits += static_cast<int>(std::bit_width(plan.inputs.size() - 1));
  const bool fits = all.bits < 63;
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    std::vector<Expression> columns = leading_columns(plan.inputs[i], width);
    if (fits)
      columns.push_back(after_earlier_inputs(std::move(arrivals[i]), static_cast<int64_t>(i) << shift));
    plan.inputs[i] = Plan::project(std::move(plan.inputs[i]), std::move(columns));
  }
  if (!fits) return std::nullopt;
  plan.fields.push_back({"", TypeId::kInt64});
  return all;
}

// Elements follow their row's arrival, and then their places as far as there are bits for those.
std::optional<Arrival> expose_in_unnest(Plan& plan) {
  if (plan.inputs[0].as<ValuesStep>() != nullptr) return number_rows(plan);
  const size_t width = plan.inputs[0].fields.size();
  const std::optional<Arrival> rows = expose_arrival(plan.inputs[0]);
  const size_t column = rows ? take_new_fields(plan, width, rows->column) : 0;
  const int place_bits = rows ? 62 - rows->bits : 32;
  const auto combine = [place_bits](const Call& call) -> Status {
    auto* results = call.result.extend<uint64_t>(call.rows);
    TRY_ALLOC(results);
    const Vector& ids = call.arguments[0];
    const uint64_t last_place = (uint64_t{1} << place_bits) - 1;
    for (size_t row = 0; row < call.rows; ++row) {
      results[row] = ((ids.is_null(row) ? 0 : ids.values<uint64_t>()[row]) << place_bits) |
                     std::min(call.arguments[1].values<uint64_t>()[row], last_place);
    }
    return {};
  };
  std::vector<Expression> columns = plan.columns();
  columns.push_back(kernel_call(
      "element arrival", combine, TypeId::kInt64,
      list_of(rows ? columns[column] : Expression::constant(Value::integer(0)), columns[width + 1])));
  plan = Plan::project(std::move(plan), std::move(columns));
  return Arrival{.column = plan.fields.size() - 1, .unique = false, .bits = rows ? 62 : place_bits};
}

// Gives the plan a column that grows with arrival, if its rows have one. Its fields keep their places.
std::optional<Arrival> expose_arrival(Plan& plan) {
  if (auto* scan = plan.as<ScanStep>()) {
    if (!scan->relation->has_arrival) return std::nullopt;
    const size_t id = scan->relation->fields.size();
    const auto place = static_cast<size_t>(std::ranges::find(scan->columns, id) - scan->columns.begin());
    if (place == scan->columns.size()) {
      scan->columns.push_back(id);
      plan.fields.push_back({"", TypeId::kInt64});
    }
    return Arrival{place};
  }
  if (plan.inputs.empty()) return number_rows(plan);
  if (plan.as<UnionStep>() != nullptr) return expose_in_union(plan);
  if (plan.as<UnnestStep>() != nullptr) return expose_in_unnest(plan);
  if (!plan.is_one_of<FilterStep, ProjectStep, WindowStep, SortStep, LimitStep, TopStep, JoinStep>())
    return std::nullopt;

  const size_t width = plan.inputs[0].fields.size();
  std::optional<Arrival> arrival = expose_arrival(plan.inputs[0]);
  if (!arrival) return std::nullopt;
  if (auto* projection = plan.as<ProjectStep>()) {
    projection->expressions.push_back(column_at(plan.inputs[0], arrival->column));
    plan.fields.push_back({"", TypeId::kInt64});
    arrival->column = plan.fields.size() - 1;
    return arrival;
  }
  if (auto* join = plan.as<JoinStep>()) {
    arrival->unique = arrival->unique && keeps_left_rows_apart(plan);
    std::vector<size_t> places(width + plan.inputs[1].fields.size());
    std::iota(places.begin(), places.end(), 0);
    for (size_t& place : std::span(places).subspan(width)) place += plan.inputs[0].fields.size() - width;
    if (join->residual) join->residual->renumber_columns(places);
  }
  arrival->column = take_new_fields(plan, width, arrival->column);
  return arrival;
}

// As expose_arrival(), for the designated timestamp of rows that are in stored order.
std::optional<size_t> expose_stored_time(Plan& plan) {
  if (plan.time_column) return plan.time_column;
  if (auto* scan = plan.as<ScanStep>()) {
    if (!scan->relation->time_column) return std::nullopt;
    scan->columns.push_back(*scan->relation->time_column);
    plan.fields.push_back(scan->relation->fields[scan->columns.back()]);
    return plan.time_column = plan.fields.size() - 1;
  }
  const size_t width = plan.inputs[0].fields.size();
  const std::optional<size_t> time = expose_stored_time(plan.inputs[0]);
  if (!time) return std::nullopt;
  if (auto* projection = plan.as<ProjectStep>()) {
    projection->expressions.push_back(column_at(plan.inputs[0], *time));
    plan.fields.push_back(plan.inputs[0].fields[*time]);
    return plan.time_column = plan.fields.size() - 1;
  }
  const size_t place = take_new_fields(plan, width, *time);
  return plan.time_column = place;
}

// Keys that leave only rows tied that are the same. The plan may gain fields.
std::vector<SortKey> tie_keys(Plan& plan, bool reverse) {
  const size_t width = plan.fields.size();
  std::vector<size_t> columns;
  if (const auto time = stored_source(plan) != nullptr ? expose_stored_time(plan) : plan.time_column)
    columns.push_back(*time);
  const std::optional<Arrival> arrival = expose_arrival(plan);
  if (arrival) columns.push_back(arrival->column);
  for (size_t i = 0; i < width && !(arrival && arrival->unique); ++i) columns.push_back(i);
  std::vector<SortKey> keys;
  keys.reserve(columns.size());
  for (const size_t column : columns) keys.push_back({column_at(plan, column), {reverse, reverse}});
  return keys;
}

bool minds_ties(const Window& window) {
  const auto takes_a_place = [](const StatefulExpression& call) {
    const WindowRole role = call.function.role;
    if (role == WindowRole::kFramed) return call.function.follows_window_order;
    return role == WindowRole::kRanking ? call.name == "row_number"
                                        : role != WindowRole::kPercentRank && role != WindowRole::kCumeDist;
  };
  return window.by_time || window.frame.mode == ast::Frame::Mode::kRows ||
         std::ranges::any_of(window.calls, takes_a_place);
}

bool can_tie(const Plan& input, std::vector<Expression> keys, std::span<const SortKey> order) {
  for (const SortKey& key : order) keys.push_back(key.expression);
  return !is_unique_on(input, keys);
}

class TieSettler {
 public:
  explicit TieSettler(Purpose purpose) : always_(purpose == Purpose::kMaintenance) {}

  // `limited` says that a limit above takes the rows in this plan's order.
  void settle(Plan& plan, bool limited) const {
    const bool limits =
        plan.as<LimitStep>() != nullptr || (limited && plan.is_one_of<FilterStep, ProjectStep>());
    for (Plan& input : plan.inputs) settle(input, limits);
    const size_t width = plan.fields.size();
    const size_t input_width = plan.inputs.empty() ? 0 : plan.inputs[0].fields.size();
    if (const auto* join = plan.as<JoinStep>(); join != nullptr && join->times && !always_)
      sort_by_time(plan, *join);
    if (plan.is_one_of<GroupStep, WindowStep>()) give_arrival(plan);
    if (auto* sort = plan.as<SortStep>(); sort != nullptr && limited) {
      if (always_ || can_tie(plan.inputs[0], {}, sort->keys))
        add_keys(sort->keys, plan.inputs[0], sort->reverse_ties);
    } else if (auto* top = plan.as<TopStep>()) {
      if (always_ || can_tie(plan.inputs[0], top->partition, top->order))
        add_keys(top->order, plan.inputs[0], top->reverse_ties);
    } else if (const auto* windows = plan.as<WindowStep>()) {
      sort_for(windows->windows, plan.inputs[0]);
    } else if (plan.as<LimitStep>() != nullptr && always_ && is_in_stored_order(plan.inputs[0])) {
      SortStep in_order{tie_keys(plan.inputs[0], false)};
      plan.inputs[0] = Plan::over(std::move(plan.inputs[0]), std::move(in_order));
    } else {
      return;
    }
    take_new_fields(plan, input_width, 0);
    keep_leading(plan, width);
  }

 private:
  static void give_arrival(Plan& plan) {
    std::optional<Expression> arrival;
    plan.for_each_expression([&](Expression& expression) {
      if (expression.kind != Expression::Kind::kArrival) return;
      if (!arrival) {
        Plan& input = plan.inputs[0];
        const std::optional<Arrival> found =
            has_asked_order(input) ? number_rows(input) : expose_arrival(input);
        arrival = found ? column_at(input, found->column) : Expression::constant(Value::integer(0));
      }
      expression = *arrival;
    });
  }

  // A query's ASOF join merges its inputs, and takes the last of the right rows that tie.
  static void sort_by_time(Plan& join, const JoinStep& step) {
    const JoinStep::Key& times = *step.times;
    Plan& left = join.inputs[0];
    if (left.time_column != times.left.index) {
      left = Plan::over(std::move(left), SortStep{{{times.left}}});
      left.time_column.reset();
    }
    Plan& right = join.inputs[1];
    const size_t width = right.fields.size();
    SortStep sort{{{times.right}}};
    if (!is_settled(right) && can_tie(right, step.right_keys(), sort.keys)) {
      for (SortKey& key : tie_keys(right, false)) sort.keys.push_back(std::move(key));
    } else if (right.time_column == times.right.index) {
      return;
    }
    right = Plan::over(std::move(right), std::move(sort));
    right.time_column.reset();
    keep_leading(right, width);
  }

  void add_keys(std::vector<SortKey>& keys, Plan& input, bool reverse) const {
    // With no keys, a sort only reverses the order that the query has asked for.
    if ((!always_ && is_settled(input)) || (keys.empty() && has_asked_order(input))) return;
    for (SortKey& key : tie_keys(input, reverse)) {
      if (std::ranges::find(keys, key) == keys.end()) keys.push_back(std::move(key));
    }
  }

  void sort_for(std::span<const Window> windows, Plan& input) const {
    const auto needs_sort = [&](const Window& window) {
      return minds_ties(window) && can_tie(input, window.partition, window.order);
    };
    if (!always_ && (is_settled(input) || std::ranges::none_of(windows, needs_sort))) return;
    if (has_asked_order(input) && std::ranges::any_of(windows, is_unordered)) return;
    SortStep sort{.keys = tie_keys(input, false), .settles_ties = true};
    input = Plan::over(std::move(input), std::move(sort));
  }

  bool always_;
};

}  // namespace

bool is_in_stored_order(const Plan& plan) {
  const Relation* table = stored_source(plan);
  return table != nullptr && table->has_arrival;
}

void settle_ties(Plan& plan, Purpose purpose) { TieSettler(purpose).settle(plan, false); }

}  // namespace freshet
