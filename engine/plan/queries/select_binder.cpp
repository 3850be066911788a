#include "plan/queries/select_binder.h"

#include "base/limits.h"
#include "plan/expressions/nullability.h"
#include "plan/expressions/stateful_binder.h"
#include "plan/expressions/window_binder.h"
#include "plan/queries/gapfill_binder.h"
#include "plan/queries/group_binder.h"
#include "plan/queries/limit_binder.h"
#include "plan/queries/output_names.h"
#include "plan/queries/star_binder.h"
#include "plan/queries/subqueries.h"
#include "plan/queries/unnest_binder.h"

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

void replace_window_nodes(Expression& expression, std::span<const size_t> columns) {
  if (expression.kind == Kind::kWindow) {
    expression = Expression::column(columns[expression.index], expression.type, expression.span);
  }
  for (Expression& argument : expression.arguments) replace_window_nodes(argument, columns);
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
      scope_.time_key = find_time_key(context_, select_, scope_);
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
    if (is_grouped())
      TRY(add_groups(binder({}), select_, std::move(sampling_), {outputs_, qualify_ ? &*qualify_ : nullptr},
                     plan_));
    TRY(add_windows());
    if (qualify_) TRY(subqueries_.filter(plan_, terms_of(std::move(*qualify_))));
    TRY(add_output());
    TRY(add_limit(context_, query_, plan_));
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
    OutputNamer namer(context_, scope_, select_.items, state_.outputs);
    for (const auto& [expr, alias] : select_.items) {
      TRY(check_result_width(state_.outputs.size(), expr.span));
      if (expr.kind == ExprKind::kStar) {
        TRY_ASSIGN(auto items, bind_star(items_binder, expr));
        for (SelectState::Output& item : items) item.name = namer.name_of(item);
        std::ranges::move(items, std::back_inserter(state_.outputs));
        continue;
      }
      TRY_ASSIGN(Expression bound, items_binder.bind(expr));
      std::string name = namer.name_of(expr, alias, bound);
      state_.outputs.push_back({std::move(name), std::move(bound)});
    }
    for (const auto& [name, expression] : state_.outputs) {
      names_.push_back(name);
      outputs_.push_back(expression);
    }
    return {};
  }

  // A key that is not among the outputs becomes a hidden one.
  Result<Expression> bind_output_key(const ast::Expr& expr, std::string_view clause) {
    size_t index = 0;
    if (expr.kind == ExprKind::kInteger) {
      TRY_ASSIGN(index, output_at(expr, state_, clause));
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
    if (query_.limit_by) {
      TRY_ASSIGN(const uint64_t count, bind_limit_by(context_, query_.limit_by->count));
      plan_ = Plan::over(std::move(plan_), TopStep{limit_by_, order_, count});
    }
    if (order_.empty()) return {};
    const bool in_time = order_[0].expression.index == plan_.time_column && !order_[0].direction.descending;
    SortStep sort{.keys = order_, .reverse_ties = reverses_ties(order_)};
    plan_ = Plan::over(std::move(plan_), std::move(sort));
    if (!in_time) plan_.time_column.reset();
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

Status check_result_width(size_t columns, Span span) {
  return columns <= kMostColumns ? Status()
                                 : past_limit("a query may give", kMostColumns, "columns").at(span);
}

Result<Plan> bind_select(BindContext& context, const ast::Query& query, const ast::Select& select,
                         Source from) {
  return SelectBinder(context, query, select, std::move(from)).bind();
}

}  // namespace freshet
