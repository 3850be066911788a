#include "plan/queries/join_binder.h"

#include "function/scalar_kernel.h"
#include "plan/building.h"
#include "plan/expressions/conditionals.h"
#include "plan/expressions/durations.h"
#include "plan/expressions/expression_binder.h"
#include "plan/expressions/nullability.h"
#include "plan/queries/decorrelation.h"
#include "plan/queries/subqueries.h"
#include "plan/queries/unnest_binder.h"

namespace freshet {
namespace {

using ast::JoinKind;

// Turns the order of times around, so that looking ahead becomes looking back.
Expression mirrored(Expression time) {
  const auto mirror = [](const Call& call) {
    return map_values<int64_t>(call, [](int64_t value) { return ~value; });
  };
  return kernel_call("mirror", mirror, TypeId::kInt64, list_of(std::move(time)));
}

// Either input may gain fields while the join is built. The conditions are always over both as they are.
class JoinBinder {
 public:
  JoinBinder(BindContext& context, const ast::Join& join, Source left, Source right, Span span)
      : context_(context), join_(join), left_(std::move(left)), right_(std::move(right)), span_(span) {}

  Result<Source> bind(std::span<const Expression> outer_values) && {
    TRY_ASSIGN(scope_, Scope::joined(left_.scope, right_.scope, join_.right.span));
    TRY(bind_shared_columns());
    if (join_.on) {
      TRY_ASSIGN(Expression on, ExpressionBinder(context_, scope_, {.name = "ON"}).bind_condition(*join_.on));
      conditions_ = terms_of(std::move(on));
    }
    const std::vector<bool> keeps_null =
        is_clickhouse(context_) ? fields_that_keep_null() : std::vector<bool>();
    const bool unnests = !outer_values.empty() && is_inner() && unnested_array(right_.plan) != nullptr;
    if (!outer_values.empty() && !unnests) TRY(attach_lateral(outer_values));
    TRY_ASSIGN(Plan plan, unnests        ? unnest_left(outer_values)
                          : is_by_time() ? join_by_time()
                                         : join_by_condition());
    TRY(merge_shared_columns(plan));
    if (std::ranges::count(keeps_null, false) != 0) pad_with_defaults(plan, keeps_null);
    scope_.time_column = plan.time_column;
    return Source{std::move(plan), std::move(scope_)};
  }

 private:
  bool is_by_time() const { return join_.kind == JoinKind::kAsof || join_.kind == JoinKind::kLt; }
  bool is_inner() const { return join_.kind == JoinKind::kInner || join_.kind == JoinKind::kCross; }
  size_t left_width() const { return left_.plan.fields.size(); }

  // ClickHouse pads with defaults, except in Nullable columns.
  std::vector<bool> fields_that_keep_null() const {
    std::vector<bool> flags;
    for (const Source* side : {&left_, &right_}) {
      const bool is_padded = join_.kind == JoinKind::kFull ||
                             (side == &left_ ? join_.kind == JoinKind::kRight
                                             : join_.kind == JoinKind::kLeft || join_.says_left);
      const std::vector<bool> nullable = nullable_fields(side->plan);
      for (size_t i = 0; i < side->scope.fields.size(); ++i)
        flags.push_back(!is_padded || context_.joins_use_nulls || nullable[i]);
    }
    return flags;
  }

  void pad_with_defaults(Plan& plan, const std::vector<bool>& keeps_null) {
    std::vector<Expression> columns = plan.columns();
    std::vector<std::string> names;
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool is_merged = i >= keeps_null.size();
      if (is_merged ? !keeps_null[shared_[i - keeps_null.size()][0].index] : !keeps_null[i])
        columns[i] = or_default(std::move(columns[i]));
      scope_.fields[i].type = columns[i].type;
      names.push_back(plan.fields[i].name);
    }
    plan = Plan::project(std::move(plan), std::move(columns), names);
  }

  // Leaves one row of each key on the right, and for an inner join on the left too.
  Status keep_any_match(Plan& plan) const {
    const JoinStep& step = *plan.as<JoinStep>();
    if (step.residual || step.keys.empty() ||
        (join_.kind != JoinKind::kInner && join_.kind != JoinKind::kLeft))
      return fail(ErrorCode::kUnsupported, "ANY needs an inner or a left join on equalities").at(span_);
    for (size_t side = is_inner() ? 0 : 1; side < 2; ++side) {
      TopStep first;
      for (const JoinStep::Key& key : step.keys) first.partition.push_back(side == 0 ? key.left : key.right);
      plan.inputs[side] = Plan::over(std::move(plan.inputs[side]), std::move(first));
    }
    return {};
  }

  std::vector<ast::Name> shared_names() const {
    std::vector<ast::Name> names = join_.using_columns;
    for (const size_t field : join_.natural ? left_.scope.star(nullptr) : std::vector<size_t>()) {
      const std::string& name = left_.scope.fields[field].name;
      const auto found = right_.scope.find(nullptr, name, span_);
      if (!found || *found) names.push_back({name, span_});
    }
    return names;
  }

  Status bind_shared_columns() {
    for (const ast::Name& name : shared_names()) {
      std::vector<Expression> pair;
      for (const Scope* side : {&left_.scope, &right_.scope}) {
        TRY_ASSIGN(const std::optional<size_t> field, side->find(nullptr, name.text, name.span));
        if (!field) {
          return unknown_column(name.text, name.span, side->fields)
              .within(pair.empty() ? "on the left of the join" : "on the right of the join");
        }
        pair.push_back(Expression::column(*field + (pair.empty() ? 0 : left_width()),
                                          side->fields[*field].type, name.span));
      }
      if (std::ranges::find(shared_, pair) != shared_.end())
        return fail(ErrorCode::kInvalid, "column ", excerpt(name.text), " is listed twice").at(name.span);
      shared_.push_back(pair);
      // USING is DuckDB's spelling, in which a last column of times is the one to search by.
      const Type& type = pair[0].type;
      const bool is_time = is_by_time() && join_.says_using && shared_.size() == join_.using_columns.size() &&
                           type.layout() == Layout::kInteger && !type.is_numeric() && !type.is_decimal();
      const std::string_view before = join_.kind == JoinKind::kLt ? ">" : ">=";
      TRY_ASSIGN(conditions_.emplace_back(),
                 call_scalar(context_, is_time ? before : "=", std::move(pair), name.span));
    }
    return {};
  }

  Status attach_lateral(std::span<const Expression> outer_values) {
    if (!is_inner() && join_.kind != JoinKind::kLeft)
      return fail(ErrorCode::kInvalid, "LATERAL needs an inner, cross or left join").at(join_.right.span);
    TRY_ASSIGN(Conditions matches, located(decorrelate(context_, left_.plan, outer_values, right_.plan,
                                                       scope_.subqueries->budget()),
                                           join_.right.span));
    conditions_.insert(conditions_.begin(), matches.begin(), matches.end());
    return {};
  }

  // The elements of the left rows' own arrays need no join.
  Result<Plan> unnest_left(std::span<const Expression> outer_values) {
    Expression array = *unnested_array(right_.plan);
    substitute(array, outer_values, Expression::Kind::kOuter);
    const size_t width = left_width();
    Plan plan = unnest_over(std::move(left_.plan), std::move(array));
    TRY(scope_.subqueries->filter(plan, std::move(conditions_)));
    keep_named(plan, 0, width);
    return plan;
  }

  // After the left input has grown beyond `width`.
  void follow_left(size_t width) {
    for (Expression& condition : conditions_)
      shift_columns(condition, width, static_cast<ptrdiff_t>(left_width() - width));
  }

  // An outer join's subqueries are computed on the side whose columns they read.
  Status lower_subqueries(Expression& expression) {
    if (expression.kind != Expression::Kind::kSubquery) {
      for (Expression& argument : expression.arguments) TRY(lower_subqueries(argument));
      return {};
    }
    const size_t width = left_width();
    const Sides sides = sides_of(expression, width);
    if (sides == Sides::kBoth) {
      return fail(ErrorCode::kUnsupported,
                  "a subquery in the ON of an outer join can use only one of its sides")
          .at(expression.span);
    }
    Expression value = std::exchange(expression, Expression());
    if (sides == Sides::kLeft) {
      TRY(scope_.subqueries->lower(left_.plan, {&value, 1}));
      follow_left(width);
    } else {
      shift_columns(value, width, -static_cast<ptrdiff_t>(width));
      TRY(scope_.subqueries->lower(right_.plan, {&value, 1}));
      shift_columns(value, 0, static_cast<ptrdiff_t>(width));
    }
    expression = std::move(value);
    return {};
  }

  // Gives the join the fields that the scope has. Those of its sides begin at these places.
  void keep_named(Plan& plan, size_t left_start, size_t right_start) const {
    std::vector<Expression> columns;
    const size_t left = left_.scope.fields.size();
    columns.reserve(scope_.fields.size());
    for (size_t i = 0; i < scope_.fields.size(); ++i)
      columns.push_back(column_at(plan, i < left ? left_start + i : right_start + i - left));
    if (columns != plan.columns()) plan = Plan::project(std::move(plan), std::move(columns));
  }

  Result<Plan> join_by_condition() {
    Conditions later = is_inner() ? take_if(conditions_, has_subquery) : Conditions();
    for (Expression& condition : conditions_) TRY(lower_subqueries(condition));
    size_t left_start = 0;
    size_t right_start = left_width();
    if (join_.kind == JoinKind::kRight) {
      left_start = right_.plan.fields.size();
      std::vector<size_t> places;
      places.reserve(left_start + right_start);
      for (size_t i = 0; i < left_start + right_start; ++i)
        places.push_back(i < right_start ? left_start + i : i - right_start);
      for (Expression& condition : conditions_) condition.renumber_columns(places);
      std::swap(left_.plan, right_.plan);
      right_start = 0;
    }
    const auto outer = join_.kind == JoinKind::kFull ? JoinStep::Kind::kFull : JoinStep::Kind::kLeft;
    Plan plan = make_join(is_inner() ? JoinStep::Kind::kInner : outer, std::move(left_.plan),
                          std::move(right_.plan), std::move(conditions_));
    if (join_.any) TRY(keep_any_match(plan));
    TRY(scope_.subqueries->filter(plan, std::move(later)));
    keep_named(plan, left_start, right_start);
    return plan;
  }

  // The times of an ASOF join, over both inputs.
  struct Search {
    Expression left;
    Expression right;
    bool strict = false;
    bool ahead = false;
    bool inner = false;
  };

  Result<Search> designated_search() const {
    for (const Source* side : {&left_, &right_}) {
      if (side->plan.time_column) continue;
      return fail(ErrorCode::kInvalid, "the ", side == &left_ ? "left" : "right",
                  " side of an ASOF or LT join has no designated timestamp")
          .at(side == &left_ ? join_.left.span : join_.right.span)
          .with_hint("name the times in ON, as in ASOF LEFT JOIN b ON a.ts >= b.ts");
    }
    Search search{column_at(left_.plan, *left_.plan.time_column),
                  column_at(right_.plan, *right_.plan.time_column), join_.kind == JoinKind::kLt};
    search.right.index += left_width();
    return search;
  }

  // Takes the inequality out of the conditions, if they have one.
  Result<Search> take_search() {
    std::optional<Search> search;
    Conditions keys;
    for (Expression& term : conditions_) {
      Expression as_key = term;
      if (is_inequality(term.name) && !search && (join_.kind == JoinKind::kAsof || !join_.on))
        as_key.name = "=";
      if (!is_join_key(as_key, left_width()) || has_subquery(term)) {
        return fail(ErrorCode::kInvalid, "the ON of an ASOF or LT join takes equalities between its sides, ",
                    "and for ASOF one inequality")
            .at(term.span);
      }
      if (!is_inequality(term.name)) {
        keys.push_back(std::move(term));
        continue;
      }
      const size_t left = sides_of(term.arguments[0], left_width()) == Sides::kLeft ? 0 : 1;
      search = {term.arguments[left], term.arguments[1 - left], term.name.size() == 1,
                (term.name[0] == '<') == (left == 0), !join_.says_left};
      if (search->left.type.layout() != Layout::kInteger || search->right.type.layout() != Layout::kInteger)
        return fail(ErrorCode::kInvalid, "an ASOF join searches by timestamps, dates or integers")
            .at(term.span);
    }
    conditions_ = std::move(keys);
    return search ? std::move(*search) : designated_search();
  }

  Result<Expression> within_tolerance(const Search& search) const {
    const ast::Duration& tolerance = *join_.tolerance;
    if (search.left.type.is_numeric() || search.left.type.is_decimal())
      return fail(ErrorCode::kInvalid, "TOLERANCE needs a join on timestamps").at(tolerance.span);
    TRY_ASSIGN(const int64_t micros, micros_in(tolerance.count, tolerance.unit, tolerance.span));
    const Expression& earlier = search.ahead ? search.left : search.right;
    const Expression& later = search.ahead ? search.right : search.left;
    const Expression length = Expression::constant(Value::interval({.micros = micros}));
    TRY_ASSIGN(Expression start, call_scalar(context_, "-", list_of(later, length), tolerance.span));
    return call_scalar(context_, ">=", list_of(earlier, std::move(start)), tolerance.span);
  }

  Result<Plan> join_by_time() {
    if (join_.any) return fail(ErrorCode::kInvalid, "an ASOF or LT join takes no ANY").at(span_);
    TRY_ASSIGN(Search search, take_search());
    std::array<Expression, 2> times{std::move(search.left), std::move(search.right)};
    if (times[0].type != times[1].type) TRY(unify(context_, times, "an ASOF join", span_));
    search.left = times[0];
    search.right = times[1];
    if (join_.tolerance) {
      TRY_ASSIGN(conditions_.emplace_back(), within_tolerance(search));
    }
    const size_t width = left_width();
    shift_columns(times[1], width, -static_cast<ptrdiff_t>(width));
    const size_t left = as_column(left_.plan, search.ahead ? mirrored(times[0]) : times[0]);
    const size_t right = as_column(right_.plan, search.ahead ? mirrored(times[1]) : times[1]);
    follow_left(width);
    const size_t right_start = left_width();
    JoinStep::Key columns{column_at(left_.plan, left), column_at(right_.plan, right)};
    Plan plan = make_join(JoinStep::Kind::kAsof, std::move(left_.plan), std::move(right_.plan),
                          std::move(conditions_));
    plan.as<JoinStep>()->times = std::move(columns);
    plan.as<JoinStep>()->strictly_before = search.strict;
    if (plan.time_column != left) plan.time_column.reset();
    if (search.inner) add_filter(plan, list_of(is_not_null(column_at(plan, right_start + right))));
    keep_named(plan, 0, right_start);
    return plan;
  }

  // One field stands for each pair of USING, and comes first in `*`.
  Status merge_shared_columns(Plan& plan) {
    std::vector<size_t> listed;
    for (const std::vector<Expression>& pair : shared_) {
      for (const Expression& side : pair) {
        scope_.origins[side.index].merged = true;
        std::erase(scope_.listed, side.index);
      }
      listed.push_back(pair[join_.kind == JoinKind::kRight ? 1 : 0].index);
      if (join_.kind == JoinKind::kFull) {
        TRY_ASSIGN(Expression either, make_coalesce(context_, pair, span_));
        listed.back() = as_column(plan, std::move(either));
        plan.fields.back().name = scope_.fields[pair[0].index].name;
        scope_.fields.push_back(plan.fields.back());
        scope_.origins.emplace_back();
      }
      scope_.origins[listed.back()].merged = false;
    }
    scope_.listed.insert(scope_.listed.begin(), listed.begin(), listed.end());
    return {};
  }

  BindContext& context_;
  const ast::Join& join_;
  Source left_;
  Source right_;
  Span span_;
  Scope scope_;
  // The two columns of each name in USING.
  std::vector<std::vector<Expression>> shared_;
  Conditions conditions_;
};

}  // namespace

Result<Source> bind_join(BindContext& context, const ast::Join& join, Source left, Source right,
                         std::span<const Expression> outer_values, Span span) {
  return JoinBinder(context, join, std::move(left), std::move(right), span).bind(outer_values);
}

}  // namespace freshet
