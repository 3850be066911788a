#include "plan/queries/select_binder.h"

#include "base/limits.h"
#include "plan/expressions/nullability.h"
#include "plan/expressions/stateful_binder.h"
#include "plan/expressions/window_binder.h"
#include "plan/queries/gapfill_binder.h"
#include "plan/queries/gapfill_calls.h"
#include "plan/queries/grouping_sets.h"
#include "plan/queries/sample_binder.h"
#include "plan/queries/star_binder.h"
#include "plan/queries/subqueries.h"
#include "plan/queries/unnest_binder.h"
#include "plan/time_order.h"
#include "plan/uniqueness.h"

namespace freshet {
namespace {

using ast::ExprKind;
using Kind = Expression::Kind;

Status check_supported(const BindContext& context, const ast::Query& query, const ast::Select& select) {
  if (select.window || !select.partition_by.empty())
    return needs_emit(select.window ? "WINDOW" : "PARTITION BY")
        .at(select.window ? select.window->span : select.span);
  if (query.limit_end && !is_clickhouse(context)) {
    return fail(ErrorCode::kUnsupported, "LIMIT with two numbers means different things in different systems")
        .at(query.limit_end->span)
        .with_hint("write LIMIT count OFFSET skipped");
  }
  return {};
}

// In standard SQL, such a call would make the outer query a grouped one.
Status check_own_aggregate(const StatefulExpression& call) {
  const auto uses = [&](Kind kind) {
    return std::ranges::any_of(call.inputs,
                               [&](const Expression& input) { return input.find(kind) != nullptr; });
  };
  if (!uses(Kind::kOuter) || uses(Kind::kColumn)) return {};
  return fail(ErrorCode::kUnsupported, "an aggregate in a subquery must use a column of that subquery")
      .at(call.span);
}

void replace_window_nodes(Expression& expression, std::span<const size_t> columns) {
  if (expression.kind == Kind::kWindow) {
    expression = Expression::column(columns[expression.index], expression.type, expression.span);
  }
  for (Expression& argument : expression.arguments) replace_window_nodes(argument, columns);
}

Plan reversed(Plan input) {
  Plan plan = Plan::over(std::move(input), SortStep{.reverse_ties = true});
  plan.time_column.reset();
  return plan;
}

// Makes a sort give its rows backwards.
void turn_around(Plan& sorted) {
  SortStep& sort = *sorted.as<SortStep>();
  for (SortKey& key : sort.keys) key.direction = {!key.direction.descending, !key.direction.nulls_first};
  sort.reverse_ties = !sort.reverse_ties;
  sorted.time_column.reset();
}

class SelectBinder {
 public:
  SelectBinder(BindContext& context, const ast::Query& query, const ast::Select& select, Source from)
      : context_(context),
        query_(query),
        select_(select),
        plan_(std::move(from.plan)),
        scope_(std::move(from.scope)),
        subqueries_(*scope_.subqueries) {
    state_.named_windows = select.windows;
    if (!is_clickhouse(context)) return;
    scope_.items = select.items;
    scope_.nullable = nullable_fields(plan_);
  }

  Result<Plan> bind() && {
    TRY(check_supported(context_, query_, select_));
    if (select_.where) {
      TRY_ASSIGN(Expression condition, binder({.name = "WHERE"}).bind_condition(*select_.where));
      TRY(subqueries_.filter(plan_, terms_of(std::move(condition))));
    }
    if (select_.latest_on) TRY(add_latest(*select_.latest_on));
    if (select_.sample_by) {
      TRY_ASSIGN(sampling_, bind_sampling(context_, *select_.sample_by, plan_));
    }
    if (const auto time = scope_.time_column) state_.input_time = column_at(plan_, *time);
    if (is_grouped() && !sampling_) {
      scope_.time_key = find_time_key();
      scope_.time_column.reset();
    }
    // Buckets are TIMESTAMPs, so to a window they are not the nanoseconds that it names.
    if (sampling_ && TimeScale(plan_.fields[sampling_->time_column].type).is_nanos())
      scope_.time_column.reset();
    TRY(bind_items());
    TRY(check_named_windows());
    TRY(bind_order());
    TRY(bind_qualify());
    if (state_.set_call != nullptr && (is_grouped() || !state_.windows.empty()))
      return misplaced_set_call(*state_.set_call,
                                "cannot be in the select list of a query with groups or windows");
    if (is_grouped()) TRY(add_groups());
    TRY(add_windows());
    if (qualify_) TRY(subqueries_.filter(plan_, terms_of(std::move(*qualify_))));
    TRY(add_output());
    TRY(add_limit());
    keep_leading(plan_, names_.size());
    if (state_.has_fill_marker) TRY(check_fill_markers(plan_));
    return std::move(plan_);
  }

 private:
  ExpressionBinder binder(Clause clause) {
    clause.select = &state_;
    return {context_, scope_, clause};
  }

  // Only binding tells whether a call is an aggregate, since some names are accessors too.
  bool is_grouped() const {
    return !select_.group_by.empty() || select_.group_by_all || select_.having || sampling_ ||
           !select_.grouping_sets.empty() || !state_.aggregates.empty();
  }

  Status add_latest(const ast::LatestOn& clause) {
    TRY_ASSIGN(Expression time, binder({.name = "LATEST ON"}).bind(clause.timestamp));
    if (!time.is_column() || time.type.layout() != Layout::kInteger || time.type.is_numeric() ||
        time.type.is_decimal())
      return fail(ErrorCode::kInvalid, "LATEST ON needs a timestamp column").at(clause.timestamp.span);
    TRY_ASSIGN(std::vector<Expression> keys, binder({.name = "LATEST ON"}).bind_all(clause.partition_by));
    TRY(subqueries_.lower(plan_, keys));
    plan_ = Plan::over(std::move(plan_),
                       TopStep{std::move(keys), {{std::move(time), {.descending = true}}}, 1, true});
    return {};
  }

  // The first key that follows the designated timestamp. Windows must know it before the keys can be bound,
  // since those may name the select list.
  std::optional<Expression> find_time_key() const {
    if (!scope_.time_column || !select_.grouping_sets.empty()) return std::nullopt;
    std::vector<const ast::Expr*> keys;
    for (const ast::Expr& key : select_.group_by) {
      keys.push_back(&key);
      for (size_t i = 0; i < select_.items.size(); ++i) {
        const auto& [expr, alias] = select_.items[i];
        const bool named = key.kind == ExprKind::kColumn &&
                           same_name(alias ? alias->text : natural_name(expr), key.text) &&
                           (is_clickhouse(context_) || !scope_.find(key.table(), key.text, {}).value_or(0));
        if (named || (key.kind == ExprKind::kInteger && std::cmp_equal(key.integer, i + 1)))
          keys.back() = &expr;
      }
    }
    for (const ast::SelectItem& item : select_.items) {
      if (select_.group_by_all) keys.push_back(&item.expression);
    }
    // Filled rows are in the order of their own bucket alone.
    if (std::ranges::count(keys, kGapfill, &ast::Expr::text) != 0) return std::nullopt;
    Scope columns = scope_;
    columns.subqueries = nullptr;
    for (const ast::Expr* key : keys) {
      Result<Expression> bound = ExpressionBinder(context_, columns, {}).bind(*key);
      if (bound && follows_time(*bound, *scope_.time_column)) return std::move(*bound);
    }
    return std::nullopt;
  }

  // Faults count also in a window that nothing uses.
  Status check_named_windows() {
    for (size_t i = 0; i < select_.windows.size(); ++i) {
      TRY_ASSIGN(const ast::WindowSpec spec, resolve_definition(select_.windows, i));
      TRY(bind_window(binder({.name = "a window", .aggregates = true, .aliases = AliasUse::kInWindows}),
                      spec));
    }
    return {};
  }

  Status bind_items() {
    const ExpressionBinder items_binder = binder({.name = "SELECT",
                                                  .aggregates = true,
                                                  .windows = true,
                                                  .aliases = AliasUse::kInWindows,
                                                  .rows = &plan_});
    for (const auto& [expr, alias] : select_.items) {
      TRY(check_result_width(state_.outputs.size(), expr.span));
      if (expr.kind == ExprKind::kStar) {
        TRY_ASSIGN(auto items, bind_star(items_binder, expr));
        for (auto& [name, value] : items) {
          if (is_ksql(context_) && value.is_column()) name = joined_name(value.index, name);
        }
        std::ranges::move(items, std::back_inserter(state_.outputs));
        continue;
      }
      TRY_ASSIGN(Expression bound, items_binder.bind(expr));
      std::string name = alias ? alias->text : natural_name(expr);
      if (!alias && expr.kind == ExprKind::kColumn && bound.is_column())
        name = scope_.fields[bound.index].name;
      if (!alias && expr.kind != ExprKind::kColumn && !is_ksql(context_)) name = unused_name(name);
      if (is_ksql(context_)) name = ksql_name(expr, alias, bound);
      state_.outputs.push_back({std::move(name), std::move(bound)});
    }
    for (const auto& [name, expression] : state_.outputs) {
      names_.push_back(name);
      outputs_.push_back(expression);
    }
    return {};
  }

  // In a join, ksqlDB puts the table's name before the column's.
  std::string joined_name(size_t field, const std::string& name) const {
    const bool is_joined = field < scope_.origins.size() && !scope_.origins[field].table.empty();
    return is_joined ? concat(upper_name(scope_.origins[field].table), '_', name) : name;
  }

  std::string ksql_name(const ast::Expr& expr, const std::optional<ast::Name>& alias,
                        const Expression& bound) {
    if (alias) return alias->quoted ? alias->text : upper_name(alias->text);
    const ast::Expr& named = expr.kind == ExprKind::kCall && expr.text == "->" ? expr.arguments[1] : expr;
    if (named.kind != ExprKind::kColumn) return concat("KSQL_COL_", last_suffix_["KSQL_COL_"]++);
    const std::string name = named.quoted ? named.text : upper_name(named.text);
    const bool is_shared = bound.is_column() && !scope_.find(nullptr, name, {});
    return is_shared ? joined_name(bound.index, name) : name;
  }

  // Numbers a made-up name that is taken (sum, sum1), so that rows can become objects and tables.
  std::string unused_name(const std::string& stem) {
    const auto taken = [&](const std::string& name) {
      return std::ranges::any_of(state_.outputs,
                                 [&](const auto& output) { return same_name(output.name, name); }) ||
             std::ranges::any_of(select_.items, [&](const auto& item) {
               return item.alias && same_name(item.alias->text, name);
             });
    };
    std::string name = stem;
    while (taken(name)) name = concat(stem, ++last_suffix_[stem]);
    return name;
  }

  Result<size_t> output_at(const ast::Expr& position, std::string_view clause) const {
    if (position.integer < 1 || std::cmp_greater(position.integer, names_.size())) {
      return fail(ErrorCode::kInvalid, clause, " position ", position.integer, " is not in the select list")
          .at(position.span);
    }
    return static_cast<size_t>(position.integer - 1);
  }

  // A key that is not among the outputs becomes a hidden one.
  Result<Expression> bind_output_key(const ast::Expr& expr, std::string_view clause) {
    size_t index = 0;
    if (expr.kind == ExprKind::kInteger) {
      TRY_ASSIGN(index, output_at(expr, clause));
    } else {
      const AliasUse aliases =
          is_grouped() || expr.kind == ExprKind::kColumn ? AliasUse::kBeforeColumns : AliasUse::kAfterColumns;
      TRY_ASSIGN(
          Expression key,
          binder({.name = clause, .aggregates = true, .windows = true, .aliases = aliases}).bind(expr));
      index = static_cast<size_t>(std::ranges::find(outputs_, key) - outputs_.begin());
      if (index == outputs_.size() && select_.distinct && select_.distinct_on.empty()) {
        return fail(ErrorCode::kInvalid, "with SELECT DISTINCT, ORDER BY must use the select list")
            .at(expr.span);
      }
      if (index == outputs_.size()) outputs_.push_back(std::move(key));
    }
    return Expression::column(index, outputs_[index].type, expr.span);
  }

  Status bind_order() {
    for (const ast::OrderItem& item : query_.order_by) {
      if (item.expression.kind == ExprKind::kStar) {
        for (size_t i = 0; i < names_.size(); ++i)
          order_.push_back({Expression::column(i, outputs_[i].type, item.span), direction_of(item)});
        continue;
      }
      TRY_ASSIGN(Expression key, bind_output_key(item.expression, "ORDER BY"));
      order_.push_back({std::move(key), direction_of(item)});
    }
    for (const ast::Expr& expr : select_.distinct_on) {
      TRY_ASSIGN(distinct_on_.emplace_back(), bind_output_key(expr, "DISTINCT ON"));
    }
    for (size_t i = 0; query_.limit_by && i < query_.limit_by->keys.size(); ++i) {
      TRY_ASSIGN(limit_by_.emplace_back(), bind_output_key(query_.limit_by->keys[i], "LIMIT BY"));
    }
    return {};
  }

  Status bind_qualify() {
    if (!select_.qualify) return {};
    TRY_ASSIGN(
        qualify_,
        binder({.name = "QUALIFY", .aggregates = true, .windows = true, .aliases = AliasUse::kAfterColumns})
            .bind_condition(*select_.qualify));
    if (!state_.windows.empty()) return {};
    return fail(ErrorCode::kInvalid, "QUALIFY needs a window function, in itself or in the select list")
        .at(select_.qualify->span)
        .with_hint("use WHERE or HAVING");
  }

  // Outside aggregates, SAMPLE BY makes the designated timestamp stand for its bucket.
  void use_bucket(Expression& expression) const {
    if (expression.is_column() && expression.index == sampling_->time_column) {
      expression = cast_to(sampling_->bucket, expression.type);
    } else {
      for (Expression& argument : expression.arguments) use_bucket(argument);
    }
  }

  // Puts the bucket first, in place of the keys that follow from it.
  void sample_keys(std::vector<Expression>& keys) const {
    std::erase_if(keys, [&](const Expression& key) {
      return key.find([&](const Expression& node) {
        return node.is_column() && node.index != sampling_->time_column;
      }) == nullptr;
    });
    for (Expression& key : keys) use_bucket(key);
    keys.insert(keys.begin(), sampling_->bucket);
  }

  Result<std::vector<Expression>> bind_group_keys() {
    const auto is_plain = [](const Expression& output) {
      return output.find(Kind::kAggregate) == nullptr && output.find(Kind::kWindow) == nullptr;
    };
    std::vector<Expression> keys;
    for (const auto& output : state_.outputs) {
      if ((select_.group_by_all || sampling_) && is_plain(output.expression) &&
          !output.expression.is_uniform())
        keys.push_back(output.expression);
    }
    for (const ast::Expr& expr : select_.group_by) {
      if (expr.kind != ExprKind::kInteger) {
        const auto is_meant = [&](const SelectState::Output& output) {
          return same_name(output.name, expr.text) && is_plain(output.expression);
        };
        const bool alias_wins = is_clickhouse(context_) && expr.kind == ExprKind::kColumn &&
                                std::ranges::any_of(state_.outputs, is_meant);
        TRY_ASSIGN(keys.emplace_back(),
                   binder({.name = "GROUP BY",
                           .aliases = alias_wins ? AliasUse::kBeforeColumns : AliasUse::kAfterColumns})
                       .bind(expr));
        continue;
      }
      TRY_ASSIGN(const size_t index, output_at(expr, "GROUP BY"));
      if (!is_plain(outputs_[index])) {
        return fail(ErrorCode::kInvalid, "aggregate and window functions are not allowed in GROUP BY")
            .at(expr.span);
      }
      keys.push_back(outputs_[index]);
    }
    if (sampling_) sample_keys(keys);
    return keys;
  }

  // A column that a primary key among the keys decides can be a key too, and the groups stay the same.
  void add_dependent_keys(const Expression& expression, std::vector<Expression>& keys) const {
    if (std::ranges::find(keys, expression) != keys.end()) return;
    if (expression.is_column() && follows_from_key(plan_, keys, expression.index)) keys.push_back(expression);
    for (const Expression& argument : expression.arguments) add_dependent_keys(argument, keys);
  }

  // Whether the groups are made by add_grouping_sets().
  bool has_sets() const {
    return !select_.grouping_sets.empty() ||
           std::ranges::count(state_.aggregates, kGrouping, &StatefulExpression::name) != 0;
  }

  // Makes an expression over the input into one over the groups.
  Status regroup(Expression& expression, std::span<const Expression> keys) const {
    const auto key = static_cast<size_t>(std::ranges::find(keys, expression) - keys.begin());
    if (key < keys.size() || expression.kind == Kind::kAggregate) {
      expression = Expression::column(key < keys.size() ? key : keys.size() + expression.index,
                                      expression.type, expression.span);
      return {};
    }
    if (expression.is_column()) {
      return fail(ErrorCode::kInvalid, "column ", excerpt(scope_.fields[expression.index].name),
                  " must appear in GROUP BY or be used in an aggregate function")
          .at(expression.span);
    }
    for (Expression& argument : expression.arguments) TRY(regroup(argument, keys));
    return {};
  }

  // All that is computed from the groups.
  std::vector<Expression*> after_groups(std::optional<Expression>& having) {
    std::vector<Expression*> later;
    const auto add = [&](Expression& expression) { later.push_back(&expression); };
    std::ranges::for_each(outputs_, add);
    for_each_later(having, add);
    return later;
  }

  Result<std::optional<FillStep>> find_gapfill(std::vector<Expression>& keys,
                                               std::optional<Expression>& having) {
    if (!state_.has_fill_marker) return std::nullopt;
    if (sampling_) {
      return fail(ErrorCode::kInvalid,
                  "SAMPLE BY cannot go with time_bucket_gapfill(), locf() or interpolate()")
          .at(select_.sample_by->span)
          .with_hint("use its FILL");
    }
    if (has_sets())
      return fail(ErrorCode::kUnsupported,
                  "gaps cannot be filled in a query with grouping sets or grouping()")
          .at(select_.span);
    return take_gapfill(context_, plan_, keys, after_groups(having));
  }

  Status add_groups() {
    TRY_ASSIGN(std::vector<Expression> keys, bind_group_keys());
    std::optional<Expression> having;
    if (select_.having) {
      TRY_ASSIGN(having, binder({.name = "HAVING", .aggregates = true, .aliases = AliasUse::kBeforeColumns})
                             .bind_condition(*select_.having));
    }
    if (sampling_ && has_sets())
      return fail(ErrorCode::kUnsupported, "SAMPLE BY cannot go with grouping sets or grouping()")
          .at(select_.sample_by->span);
    TRY_ASSIGN(std::optional<FillStep> gaps, find_gapfill(keys, having));
    TRY(find_grouping_keys(keys, state_.aggregates));
    TRY(regroup_all(keys, having));
    const size_t key_count = keys.size();
    TRY(add_group_steps(std::move(keys)));
    if (sampling_) plan_.time_column = 0;
    if (gaps)
      TRY(add_gapfill(context_, subqueries_, std::move(*gaps), key_count, plan_, after_groups(having)));
    if (having) TRY(subqueries_.filter(plan_, terms_of(std::move(*having))));
    if (!sampling_) return {};
    return add_fill(context_, *select_.sample_by, std::move(sampling_->fill), key_count, plan_,
                    std::span(outputs_).first(names_.size()));
  }

  // Visits what is computed from the groups, other than the outputs.
  void for_each_later(std::optional<Expression>& having, const std::function<void(Expression&)>& visit) {
    for (Window& window : state_.windows) window.for_each_expression(visit);
    if (having) visit(*having);
    if (qualify_) visit(*qualify_);
  }

  Status regroup_all(std::vector<Expression>& keys, std::optional<Expression>& having) {
    if (!sampling_ && select_.grouping_sets.empty()) {
      for (const Expression& output : outputs_) add_dependent_keys(output, keys);
      for_each_later(having, [&](const Expression& expression) { add_dependent_keys(expression, keys); });
    }
    Status status;
    const auto rewrite = [&](Expression& expression) {
      if (sampling_) use_bucket(expression);
      if (status) status = regroup(expression, keys);
    };
    for (Expression& output : outputs_) {
      const bool is_bucket = sampling_ && output.is_column() && output.index == sampling_->time_column;
      rewrite(output);
      if (is_bucket) output = Expression::column(0, TypeId::kTimestamp, output.span);
    }
    for_each_later(having, rewrite);
    return status;
  }

  Status add_group_steps(std::vector<Expression> keys) {
    const std::vector<GroupingSet> sets = grouping_sets_of(keys, select_.grouping_sets);
    std::vector<Expression*> inputs;
    inputs.reserve(keys.size());
    for (Expression& key : keys) inputs.push_back(&key);
    for (StatefulExpression& call : state_.aggregates) {
      TRY(check_own_aggregate(call));
      for (Expression& input : call.inputs) inputs.push_back(&input);
    }
    TRY(subqueries_.lower(plan_, inputs));
    if (has_sets())
      return located(add_grouping_sets(plan_, {std::move(keys), std::move(state_.aggregates)}, sets,
                                       subqueries_.budget()),
                     select_.span);
    add_grouping(plan_, std::move(keys), std::move(state_.aggregates));
    return {};
  }

  // Calls over the same rows share a window, and streaming windows with the same partition share a step.
  Status add_windows() {
    std::vector<Expression*> inputs;
    for (Window& window : state_.windows)
      window.for_each_expression([&](Expression& input) { inputs.push_back(&input); });
    TRY(subqueries_.lower(plan_, inputs));
    const std::vector<Window>& calls = state_.windows;
    std::vector<size_t> columns(calls.size(), SIZE_MAX);
    for (size_t first = 0, steps = 0; first < calls.size(); ++first) {
      if (columns[first] != SIZE_MAX) continue;
      if (++steps > kMostWindowsInQuery)
        return past_limit("a query may have", kMostWindowsInQuery, "different windows")
            .at(calls[first].calls[0].span);
      plan_ = Plan::over(std::move(plan_), WindowStep{});
      for (size_t i = first; i < calls.size(); ++i) {
        const bool shares =
            calls[first].streams && calls[i].streams && calls[i].partition == calls[first].partition;
        if (columns[i] != SIZE_MAX || (i != first && !shares)) continue;
        Window& window = plan_.as<WindowStep>()->windows.emplace_back(calls[i]);
        window.calls.clear();
        for (size_t j = i; j < calls.size(); ++j) {
          if (j != i && !calls[j].same_rows(window)) continue;
          columns[j] = plan_.fields.size();
          window.calls.push_back(calls[j].calls[0]);
          plan_.fields.push_back({window.calls.back().name, window.calls.back().function.result});
        }
      }
    }
    for (Expression& output : outputs_) replace_window_nodes(output, columns);
    if (qualify_) replace_window_nodes(*qualify_, columns);
    return {};
  }

  // Descending by the designated timestamp alone is the stored order backwards.
  bool reverses_ties(std::span<const SortKey> order) const {
    return order.size() == 1 && order[0].expression.index == plan_.time_column &&
           order[0].direction.descending;
  }

  Status add_output() {
    TRY(subqueries_.lower(plan_, outputs_));
    plan_ = Plan::project(std::move(plan_), outputs_, names_);
    if (!distinct_on_.empty()) {
      TopStep top{distinct_on_, order_};
      std::erase_if(top.order, [&](const SortKey& key) {
        return std::ranges::count(distinct_on_, key.expression) != 0;
      });
      top.reverse_ties = reverses_ties(top.order);
      plan_ = Plan::over(std::move(plan_), std::move(top));
    } else if (select_.distinct) {
      add_grouping(plan_, plan_.columns());
    }
    if (query_.limit_by) TRY(add_limit_by());
    if (order_.empty()) return {};
    const bool in_time = order_[0].expression.index == plan_.time_column && !order_[0].direction.descending;
    SortStep sort{.keys = order_, .reverse_ties = reverses_ties(order_)};
    plan_ = Plan::over(std::move(plan_), std::move(sort));
    if (!in_time) plan_.time_column.reset();
    return {};
  }

  Result<Expression> bind_count(const std::optional<ast::Expr>& expr, std::string_view clause) {
    if (!expr) return Expression::constant(Value(TypeId::kInt64));
    TRY_ASSIGN(Expression count, bind_standalone(context_, *expr, clause));
    if (!count.is_uniform()) return fail(ErrorCode::kInvalid, clause, " must not be random").at(expr->span);
    return convert(context_, std::move(count), TypeId::kInt64);
  }

  Status add_limit_by() {
    TRY_ASSIGN(const Expression bound, bind_count(query_.limit_by->count, "LIMIT BY"));
    TRY_ASSIGN(const Value count, constant_value(context_, bound, "LIMIT BY"));
    if (count.is_null() || count.as_integer() < 1)
      return fail(ErrorCode::kInvalid, "LIMIT BY needs a positive number").at(query_.limit_by->count.span);
    plan_ =
        Plan::over(std::move(plan_), TopStep{limit_by_, order_, static_cast<uint64_t>(count.as_integer())});
    return {};
  }

  Status add_limit() {
    if (!query_.limit && !query_.offset) return {};
    LimitStep limit;
    TRY_ASSIGN(limit.count, bind_count(query_.limit, "LIMIT"));
    TRY_ASSIGN(limit.offset, bind_count(query_.offset, "OFFSET"));
    if (query_.limit_end) {
      limit.offset = std::move(limit.count);
      TRY_ASSIGN(limit.count, bind_count(query_.limit_end, "LIMIT"));
    }
    if (query_.offset || query_.limit_end || !limit.count.is_constant() ||
        limit.count.value.as_integer() >= 0) {
      plan_ = Plan::over(std::move(plan_), std::move(limit));
      return {};
    }
    // LIMIT -n is the last n rows.
    limit.count.value = Value::integer(-std::max(limit.count.value.as_integer(), -INT64_MAX));
    const std::optional<size_t> time_column = plan_.time_column;
    if (order_.empty()) {
      plan_ = reversed(Plan::over(reversed(std::move(plan_)), std::move(limit)));
    } else {
      SortStep asked = *plan_.as<SortStep>();
      turn_around(plan_);
      plan_ = Plan::over(std::move(plan_), std::move(limit));
      if (!asked.reverse_ties) plan_ = reversed(std::move(plan_));
      plan_ = Plan::over(std::move(plan_), std::move(asked));
    }
    plan_.time_column = time_column;
    return {};
  }

  BindContext& context_;
  const ast::Query& query_;
  const ast::Select& select_;
  Plan plan_;
  Scope scope_;
  Subqueries& subqueries_;
  std::optional<Sampling> sampling_;
  SelectState state_;
  std::optional<Expression> qualify_;
  std::vector<std::string> names_;
  std::map<std::string, size_t> last_suffix_;
  // The visible outputs, then the hidden ones.
  std::vector<Expression> outputs_;
  // These are columns of the outputs.
  std::vector<SortKey> order_;
  std::vector<Expression> distinct_on_;
  std::vector<Expression> limit_by_;
};

}  // namespace

Error needs_emit(std::string_view clause) {
  return fail(ErrorCode::kInvalid, clause, " is only for a persistent query or a push query over a stream")
      .with_hint("use CREATE STREAM or CREATE TABLE ... AS SELECT, or add EMIT CHANGES");
}

std::string natural_name(const ast::Expr& expr) {
  if (expr.kind == ExprKind::kCast || expr.kind == ExprKind::kTryCast) return natural_name(expr.arguments[0]);
  if (expr.kind == ExprKind::kCall && expr.text == "struct_extract" && expr.arguments.size() == 2)
    return expr.arguments[1].text;
  if (expr.kind == ExprKind::kSubquery && !expr.text.empty()) return expr.text;
  const bool named_call = expr.kind == ExprKind::kCall && expr.text[0] >= 'a' && expr.text[0] <= 'z';
  return expr.kind == ExprKind::kColumn || named_call ? expr.text : "column";
}

Status check_result_width(size_t columns, Span span) {
  return columns <= kMostColumns ? Status()
                                 : past_limit("a query may give", kMostColumns, "columns").at(span);
}

Result<Plan> bind_select(BindContext& context, const ast::Query& query, const ast::Select& select,
                         Source from) {
  return SelectBinder(context, query, select, std::move(from)).bind();
}

}  // namespace freshet
