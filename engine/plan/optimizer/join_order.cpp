#include "plan/optimizer/join_order.h"

#include "plan/building.h"

namespace freshet {
namespace {

// The share of the rows that is taken to pass a condition, or to begin a new group.
constexpr double kShareKept = 0.25;
constexpr double kRowsOfUnknownSource = 1000;

bool is_inner_join(const Plan& plan) {
  return plan.as<JoinStep>() != nullptr && plan.as<JoinStep>()->kind == JoinStep::Kind::kInner;
}

// Whether it is an inner join, but for projections that only pick columns.
bool leads_to_inner_join(const Plan& plan) {
  const auto* projection = plan.as<ProjectStep>();
  if (projection == nullptr) return is_inner_join(plan);
  return std::ranges::all_of(projection->expressions, &Expression::is_column) &&
         leads_to_inner_join(plan.inputs[0]);
}

bool has_join_conditions(const Plan& plan) {
  if (!leads_to_inner_join(plan)) return false;
  const auto* join = plan.as<JoinStep>();
  return (join != nullptr && (!join->keys.empty() || join->residual)) ||
         std::ranges::any_of(plan.inputs, has_join_conditions);
}

double estimate_join(double left, double right, bool keyed) {
  return keyed ? std::max(left, right) : left * right;
}

// A guess from the sizes of the tables, good only for comparing.
double estimate_rows(const Plan& plan) {
  if (const auto* scan = plan.as<ScanStep>())
    return static_cast<double>(scan->relation->rows.rows()) * (scan->bounds.empty() ? 1 : kShareKept);
  if (const auto* values = plan.as<ValuesStep>()) return static_cast<double>(values->rows);
  if (const auto* series = plan.as<SeriesStep>()) {
    const auto is_number = [](const Expression& end) { return end.is_constant() && end.type.is_integer(); };
    if (!std::ranges::all_of(series->arguments, is_number)) return kRowsOfUnknownSource;
    const auto at = [&](size_t i) { return static_cast<double>(series->arguments[i].value.as_integer()); };
    return at(2) == 0 ? 0 : std::max(0.0, ((at(1) - at(0)) / at(2)) + 1);
  }
  if (plan.inputs.empty()) return kRowsOfUnknownSource;
  double rows = estimate_rows(plan.inputs[0]);
  if (const auto* group = plan.as<GroupStep>(); group != nullptr && group->keys.empty()) return 1;
  if (const auto* limit = plan.as<LimitStep>();
      limit != nullptr && limit->count.is_constant() && !limit->count.value.is_null())
    return std::min(rows, static_cast<double>(limit->count.value.as_integer()));
  if (const auto* join = plan.as<JoinStep>(); join != nullptr && join->kind < JoinStep::Kind::kAsof)
    return estimate_join(rows, estimate_rows(plan.inputs[1]), !join->keys.empty());
  for (size_t i = 1; plan.as<UnionStep>() != nullptr && i < plan.inputs.size(); ++i)
    rows += estimate_rows(plan.inputs[i]);
  const bool thins = plan.is_one_of<FilterStep, GroupStep, TopStep>();
  return thins ? rows * kShareKept : rows;
}

// Columns are numbered across all the inputs, in the order of the text.
class JoinGraph {
 public:
  explicit JoinGraph(JoinFreedom freedom) : freedom_(freedom) {}

  // Takes the tree apart, and gives what each of its fields is.
  std::vector<Expression> add(Plan plan, bool whole = false) {
    if (whole || !leads_to_inner_join(plan)) {
      std::vector<Expression> columns = plan.columns();
      Part& part = parts_.emplace_back(Part{std::move(plan)});
      for (Expression& column : columns) part.columns.push_back(column.index = width_++);
      return columns;
    }
    if (auto* projection = plan.as<ProjectStep>()) {
      const std::vector<Expression> below = add(std::move(plan.inputs[0]));
      for (Expression& column : projection->expressions) substitute(column, below);
      return std::move(projection->expressions);
    }
    Conditions own = take_join_conditions(plan);
    // A condition that can fail must not meet the rows that the joins under it would drop.
    const bool fragile = std::ranges::any_of(own, can_fail) || std::ranges::any_of(own, is_volatile);
    std::vector<Expression> columns;
    for (Plan& input : plan.inputs) {
      const bool guards = fragile && has_join_conditions(input);
      std::ranges::move(add(std::move(input), guards), std::back_inserter(columns));
    }
    for (Expression& condition : own) {
      substitute(condition, columns);
      conditions_.push_back(std::move(condition));
    }
    return columns;
  }

  // Starts with the largest input, or the first, and adds the smallest of those that it has most to do with.
  Plan join(std::vector<Expression> outputs, const std::function<void(Plan&, bool)>& visit) && {
    for (Part& part : parts_) {
      visit(part.plan, freedom_.keeps_order && &part == parts_.data());
      if (freedom_.uses_row_counts) part.rows = estimate_rows(part.plan);
    }
    Part all =
        take(freedom_.keeps_order ? parts_.begin() : std::ranges::max_element(parts_, {}, &Part::rows));
    while (!parts_.empty()) {
      const auto rank = [&](const Part& part) { return std::pair(-closeness(all, part), part.rows); };
      add_part(all, take(std::ranges::min_element(parts_, {}, rank)));
    }
    const std::vector<size_t> places = places_in(all, {});
    for (Expression& output : outputs) output.renumber_columns(places);
    if (outputs == all.plan.columns()) return std::move(all.plan);
    return Plan::project(std::move(all.plan), std::move(outputs));
  }

 private:
  static constexpr size_t kElsewhere = SIZE_MAX;

  struct Part {
    Plan plan;
    std::vector<size_t> columns;
    double rows = 0;
  };

  Part take(std::vector<Part>::iterator place) {
    Part part = std::move(*place);
    parts_.erase(place);
    return part;
  }

  std::vector<size_t> places_in(const Part& left, const Part& right) const {
    std::vector<size_t> places(width_, kElsewhere);
    size_t place = 0;
    for (const size_t column : left.columns) places[column] = place++;
    for (const size_t column : right.columns) places[column] = place++;
    return places;
  }

  static std::optional<Expression> placed(const Expression& condition, std::span<const size_t> places) {
    const auto is_missing = [&](const Expression& node) {
      return node.is_column() && places[node.index] == kElsewhere;
    };
    if (condition.find(is_missing) != nullptr) return std::nullopt;
    Expression renumbered = condition;
    renumbered.renumber_columns(places);
    return renumbered;
  }

  // 2 if they would be joined on a key, 1 if on another condition, and 0 for a cross product.
  int closeness(const Part& left, const Part& right) const {
    const std::vector<size_t> places = places_in(left, right);
    int best = 0;
    for (const Expression& condition : conditions_) {
      const std::optional<Expression> ready = placed(condition, places);
      if (ready && sides_of(*ready, left.columns.size()) == Sides::kBoth)
        best = std::max(best, is_join_key(*ready, left.columns.size()) ? 2 : 1);
    }
    return best;
  }

  void add_part(Part& all, Part part) {
    const std::vector<size_t> places = places_in(all, part);
    Conditions ready;
    std::erase_if(conditions_, [&](const Expression& condition) {
      std::optional<Expression> here = placed(condition, places);
      // One that can fail waits for those before it, which may guard it.
      const bool waits = !parts_.empty() && !is_join_key(here.value_or(condition), all.columns.size()) &&
                         (can_fail(condition) || is_volatile(condition));
      if (here && !waits) ready.push_back(std::move(*here));
      return here && !waits;
    });
    all.plan = make_join(JoinStep::Kind::kInner, std::move(all.plan), std::move(part.plan), std::move(ready));
    all.columns.insert(all.columns.end(), part.columns.begin(), part.columns.end());
  }

  JoinFreedom freedom_;
  std::vector<Part> parts_;
  Conditions conditions_;
  size_t width_ = 0;
};

}  // namespace

void order_joins(Plan& join, JoinFreedom freedom, const std::function<void(Plan&, bool)>& visit) {
  std::vector<Field> fields = join.fields;
  const std::optional<size_t> time_column = join.time_column;
  JoinGraph graph(freedom);
  std::vector<Expression> outputs = graph.add(std::move(join));
  join = std::move(graph).join(std::move(outputs), visit);
  join.fields = std::move(fields);
  if (join.time_column != time_column) join.time_column = freedom.keeps_order ? time_column : std::nullopt;
}

}  // namespace freshet
