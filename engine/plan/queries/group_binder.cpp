#include "plan/queries/group_binder.h"

#include "plan/queries/gapfill_binder.h"
#include "plan/queries/gapfill_calls.h"
#include "plan/queries/grouping_sets.h"
#include "plan/queries/output_names.h"
#include "plan/queries/subqueries.h"
#include "plan/time_order.h"
#include "plan/uniqueness.h"

namespace freshet {
namespace {

using ast::ExprKind;
using Kind = Expression::Kind;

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

class GroupBinder {
 public:
  GroupBinder(const ExpressionBinder& items, const ast::Select& select, std::optional<Sampling> sampling,
              GroupResults results, Plan& plan)
      : context_(items.context()),
        select_(select),
        scope_(items.scope()),
        state_(*items.clause().select),
        subqueries_(*scope_.subqueries),
        sampling_(std::move(sampling)),
        outputs_(results.outputs),
        qualify_(results.qualify),
        plan_(plan) {}

  Status bind() && {
    TRY_ASSIGN(std::vector<Expression> keys, bind_group_keys());
    if (select_.having) {
      TRY_ASSIGN(having_, binder({.name = "HAVING", .aggregates = true, .aliases = AliasUse::kBeforeColumns})
                              .bind_condition(*select_.having));
    }
    if (sampling_ && has_sets())
      return fail(ErrorCode::kUnsupported, "SAMPLE BY cannot go with grouping sets or grouping()")
          .at(select_.sample_by->span);
    TRY_ASSIGN(std::optional<FillStep> gaps, find_gapfill(keys));
    TRY(find_grouping_keys(keys, state_.aggregates));
    TRY(regroup_all(keys));
    const size_t key_count = keys.size();
    TRY(add_group_steps(std::move(keys)));
    if (sampling_) plan_.time_column = 0;
    if (gaps) TRY(add_gapfill(context_, subqueries_, std::move(*gaps), key_count, plan_, after_groups()));
    if (having_) TRY(subqueries_.filter(plan_, terms_of(std::move(*having_))));
    if (!sampling_) return {};
    return add_fill(context_, *select_.sample_by, std::move(sampling_->fill), key_count, plan_,
                    outputs_.first(state_.outputs.size()));
  }

 private:
  ExpressionBinder binder(Clause clause) {
    clause.select = &state_;
    return {context_, scope_, clause};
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
      TRY_ASSIGN(const size_t index, output_at(expr, state_, "GROUP BY"));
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

  // Visits what is computed from the groups, other than the outputs.
  void for_each_later(const std::function<void(Expression&)>& visit) {
    for (Window& window : state_.windows) window.for_each_expression(visit);
    if (having_) visit(*having_);
    if (qualify_ != nullptr) visit(*qualify_);
  }

  // All that is computed from the groups.
  std::vector<Expression*> after_groups() {
    std::vector<Expression*> later;
    const auto add = [&](Expression& expression) { later.push_back(&expression); };
    std::ranges::for_each(outputs_, add);
    for_each_later(add);
    return later;
  }

  Result<std::optional<FillStep>> find_gapfill(std::vector<Expression>& keys) {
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
    return take_gapfill(context_, plan_, keys, after_groups());
  }

  Status regroup_all(std::vector<Expression>& keys) {
    if (!sampling_ && select_.grouping_sets.empty()) {
      for (const Expression& output : outputs_) add_dependent_keys(output, keys);
      for_each_later([&](const Expression& expression) { add_dependent_keys(expression, keys); });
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
    for_each_later(rewrite);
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

  BindContext& context_;
  const ast::Select& select_;
  const Scope& scope_;
  SelectState& state_;
  Subqueries& subqueries_;
  std::optional<Sampling> sampling_;
  std::span<Expression> outputs_;
  Expression* qualify_;
  Plan& plan_;
  std::optional<Expression> having_;
};

}  // namespace

std::optional<Expression> find_time_key(BindContext& context, const ast::Select& select, const Scope& scope) {
  if (!scope.time_column || !select.grouping_sets.empty()) return std::nullopt;
  std::vector<const ast::Expr*> keys;
  for (const ast::Expr& key : select.group_by) {
    keys.push_back(&key);
    for (size_t i = 0; i < select.items.size(); ++i) {
      const auto& [expr, alias] = select.items[i];
      const bool named = key.kind == ExprKind::kColumn &&
                         same_name(alias ? alias->text : natural_name(expr), key.text) &&
                         (is_clickhouse(context) || !scope.find(key.table(), key.text, {}).value_or(0));
      if (named || (key.kind == ExprKind::kInteger && std::cmp_equal(key.integer, i + 1)))
        keys.back() = &expr;
    }
  }
  for (const ast::SelectItem& item : select.items) {
    if (select.group_by_all) keys.push_back(&item.expression);
  }
  // Filled rows are in the order of their own bucket alone.
  if (std::ranges::count(keys, kGapfill, &ast::Expr::text) != 0) return std::nullopt;
  Scope columns = scope;
  columns.subqueries = nullptr;
  for (const ast::Expr* key : keys) {
    Result<Expression> bound = ExpressionBinder(context, columns, {}).bind(*key);
    if (bound && follows_time(*bound, *scope.time_column)) return std::move(*bound);
  }
  return std::nullopt;
}

Result<size_t> output_at(const ast::Expr& position, const SelectState& state, std::string_view clause) {
  if (position.integer < 1 || std::cmp_greater(position.integer, state.outputs.size())) {
    return fail(ErrorCode::kInvalid, clause, " position ", position.integer, " is not in the select list")
        .at(position.span);
  }
  return static_cast<size_t>(position.integer - 1);
}

Status add_groups(const ExpressionBinder& binder, const ast::Select& select, std::optional<Sampling> sampling,
                  GroupResults results, Plan& plan) {
  return GroupBinder(binder, select, std::move(sampling), results, plan).bind();
}

}  // namespace freshet
