#include "view/live_rules.h"

#include "plan/expressions/accessor_binder.h"
#include "plan/expressions/window_binder.h"
#include "plan/terms.h"

namespace freshet {
namespace {

using ast::ExprKind;
using BoundKind = ast::FrameBound::Kind;
using Mode = ast::Frame::Mode;

constexpr std::string_view kNotSimple = "live view select must be a simple scan of a single WAL base table; ";
constexpr std::string_view kNotPlain = "live view select must be a plain windowed scan of the base table; ";
constexpr std::string_view kNotIncremental =
    "live view select may only use window functions that support incremental refresh; ";

template <class... Parts>
Error refuse(Span span, const Parts&... parts) {
  return fail(ErrorCode::kInvalid, parts...).at(span);
}

// For a query that can be maintained, though not as a live view.
template <class... Parts>
Error redirect(Span span, const Parts&... parts) {
  return refuse(span, parts...).with_hint("CREATE MATERIALIZED VIEW is the statement for such a query");
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

Result<std::shared_ptr<Relation>> find_base(const ast::Query& query, const ast::Select& select,
                                            const Catalog& catalog) {
  constexpr std::string_view kNotSingle = "live view requires a single base table in FROM clause";
  if (!query.with.empty()) return redirect(query.with[0].name.span, kNotSingle, "; it cannot use WITH");
  if (!select.from) return refuse(select.span, kNotSingle);
  const ast::TableRef& from = *select.from;
  if (from.kind == ast::TableRef::Kind::kJoin) return redirect(from.span, kNotSimple, "it cannot join");
  if (from.kind == ast::TableRef::Kind::kSubquery) return redirect(from.span, kNotSingle, ", not a subquery");
  if (from.kind == ast::TableRef::Kind::kFunction) return refuse(from.span, kNotSingle, ", not a function");
  if (!from.column_aliases.empty())
    return refuse(from.column_aliases[0].span, kNotSimple, "it cannot rename its columns");
  if (from.timestamp) return refuse(from.timestamp->span, kNotSimple, "it cannot designate a timestamp");
  auto base = catalog.get(from.name);
  if (!base) {
    return fail(ErrorCode::kNotFound, "base table does not exist: ", excerpt(from.name.name.text))
        .at(from.name.span)
        .with_hint(base.error().hint());
  }
  if ((*base)->kind == ast::ObjectKind::kView) return redirect(from.span, kNotSingle, ", not a view");
  if ((*base)->kind == ast::ObjectKind::kLiveView)
    return redirect(from.span, "live views are not allowed as base tables in V1");
  if ((*base)->engine)
    return redirect(from.span, "base table must have a designated timestamp, not an ENGINE");
  if ((*base)->time_column != (*base)->timestamp_column())
    return redirect(from.span, "base table must have a designated timestamp, not a date or an integer");
  const bool is_hypertable = (*base)->hypertable && (*base)->kind == ast::ObjectKind::kTable;
  if (!(*base)->wal && !is_hypertable) {
    return refuse(from.span, "base table must be a WAL table: ", excerpt((*base)->name))
        .with_hint("create it with TIMESTAMP(column) PARTITION BY DAY, and without BYPASS WAL");
  }
  return base;
}

class SyntaxRules {
 public:
  SyntaxRules(const ast::Select& select, const Relation& base)
      : select_(select), fields_(base.fields), time_(base.fields[*base.time_column].name) {}

  Status check(const ast::Query& query) {
    TRY(check_clauses(query));
    for (const ast::SelectItem& item : select_.items) {
      if (item.expression.kind != ExprKind::kStar) continue;
      return redirect(item.expression.span, "wildcard column select is not allowed in live view queries");
    }
    TRY(check_named_windows());
    for (const ast::SelectItem& item : select_.items) TRY(check_calls(item.expression));
    if (!has_window_call_)
      return redirect(select_.span, "live view select must contain at least one window function");
    TRY(check_anchor_used());
    TRY(check_time_projected());
    return check_order(query);
  }

 private:
  bool is_time(const ast::Expr& expr) const {
    return expr.kind == ExprKind::kColumn && same_name(expr.text, time_);
  }

  bool by_time(const ast::WindowSpec& spec) const {
    return spec.order_by.size() == 1 && is_time(spec.order_by[0].expression) && !spec.order_by[0].descending;
  }

  Status check_clauses(const ast::Query& query) const {
    if (select_.latest_on) return redirect(select_.latest_on->span, kNotSimple, "it cannot use LATEST ON");
    if (select_.sample_by) return redirect(select_.sample_by->span, kNotPlain, "it cannot use SAMPLE BY");
    if (!select_.group_by.empty())
      return redirect(select_.group_by[0].span, kNotPlain, "it cannot use GROUP BY");
    if (select_.group_by_all || select_.having || !select_.grouping_sets.empty())
      return redirect(select_.span, kNotPlain, "it cannot group rows");
    if (select_.qualify) return redirect(select_.qualify->span, kNotPlain, "it cannot use QUALIFY");
    if (select_.distinct) return redirect(select_.span, kNotPlain, "it cannot use DISTINCT");
    if (const auto& limit = query.limit ? query.limit : query.offset)
      return redirect(limit->span, kNotPlain, "it cannot use LIMIT");
    return {};
  }

  Status check_order(const ast::Query& query) const {
    for (const ast::OrderItem& item : query.order_by) {
      const ast::Expr* key = &item.expression;
      if (key->kind == ExprKind::kInteger && key->integer >= 1 &&
          std::cmp_less_equal(key->integer, select_.items.size())) {
        key = &select_.items[static_cast<size_t>(key->integer - 1)].expression;
      }
      if (!is_time(*key) || &item != query.order_by.data())
        return refuse(item.span, kNotPlain, "it can only ORDER BY ", time_);
      if (item.descending) return refuse(item.span, kNotIncremental, "it cannot ORDER BY ", time_, " DESC");
    }
    return {};
  }

  Status check_time_projected() const {
    const ast::Name* alias = nullptr;
    for (const ast::SelectItem& item : select_.items) {
      if (!is_time(item.expression)) continue;
      if (!item.alias || same_name(item.alias->text, time_)) return {};
      alias = &*item.alias;
    }
    if (alias != nullptr)
      return redirect(alias->span, "live view select cannot override the designated timestamp ",
                      excerpt(time_));
    return redirect(select_.span, "live view select must project the base table's designated timestamp ",
                    excerpt(time_));
  }

  Status check_named_windows() {
    for (size_t i = 0; i < select_.windows.size(); ++i) {
      TRY_ASSIGN(const ast::WindowSpec spec, resolve_definition(select_.windows, i));
      if (!by_time(spec))
        return refuse(spec.span, "live view named WINDOW must ORDER BY ", time_, ", ascending");
      if (!spec.anchor) continue;
      if (anchored_ != nullptr)
        return redirect(spec.anchor->span, "live view supports at most one anchored WINDOW in V1");
      anchored_ = &select_.windows[i].name;
      if (spec.partition_by.empty())
        return redirect(spec.span, "live view anchored WINDOW requires PARTITION BY");
      for (const ast::Expr& key : spec.partition_by) {
        if (key.kind == ExprKind::kColumn) continue;
        return redirect(
            key.span, "live view ANCHOR currently requires PARTITION BY to reference base columns directly");
      }
    }
    return {};
  }

  Error unused_anchor() const {
    return refuse(anchored_->span, "live view anchored WINDOW '", anchored_->text,
                  "' is not referenced by any window function")
        .with_hint(concat("write OVER ", anchored_->text, "; a window that inherits from it has no anchor"));
  }

  Status check_anchor_used() const {
    if (anchored_ == nullptr ||
        std::ranges::any_of(select_.items, [&](const auto& item) { return uses_anchor(item.expression); }))
      return {};
    return unused_anchor();
  }

  bool uses_anchor(const ast::Expr& expr) const {
    if (const ast::CallClauses* call = expr.call(); call != nullptr && call->over && call->over->reference &&
                                                    same_name(call->over->base->text, anchored_->text)) {
      return true;
    }
    return std::ranges::any_of(expr.arguments,
                               [&](const ast::Expr& argument) { return uses_anchor(argument); });
  }

  // Then a name such as sum is an accessor.
  bool reads_state(const ast::Expr& call) const {
    return may_be_accessor(call) && std::ranges::any_of(call.arguments, [&](const ast::Expr& argument) {
             if (argument.kind == ExprKind::kCall)
               return is_one_of(argument.text, {"stats_agg", "percentile_agg", "rollup", "rolling"});
             return argument.kind == ExprKind::kColumn &&
                    std::ranges::any_of(fields_, [&](const Field& field) {
                      return field.type.is_state() && same_name(field.name, argument.text);
                    });
           });
  }

  Status check_calls(const ast::Expr& expr) {
    if (expr.call() != nullptr && expr.call()->over) {
      has_window_call_ = true;
      TRY_ASSIGN(const ast::WindowSpec spec, resolve_window(*expr.call()->over, select_.windows));
      TRY(check_call(expr, spec));
    } else if (expr.kind == ExprKind::kCall && is_aggregate(expr.text) && !reads_state(expr)) {
      return redirect(expr.span, kNotPlain, expr.text, "() needs an OVER clause");
    }
    for (const ast::Expr& argument : expr.arguments) TRY(check_calls(argument));
    return {};
  }

  Status check_call(const ast::Expr& call, const ast::WindowSpec& spec) const {
    const std::string& name = call.text;
    if (name == "lead")
      return refuse(call.span, "lead() is not supported in live views; use lag() for lookback");
    if (is_one_of(name, {"percent_rank", "cume_dist", "ntile"}))
      return refuse(call.span, kNotIncremental, name, "() looks ahead");
    if (!spec.order_by.empty() && !by_time(spec)) {
      return refuse(spec.order_by[0].span, kNotIncremental, "a window must ORDER BY ", time_, ", ascending");
    }
    const auto& frame = spec.frame;
    if (frame && frame->end.kind > BoundKind::kCurrentRow)
      return refuse(frame->end.span, kNotIncremental, "FOLLOWING looks ahead");
    if (frame && frame->mode == Mode::kGroups)
      return refuse(frame->span, kNotIncremental, "a frame must be ROWS or RANGE");
    if (frame && frame->exclusion > ast::Frame::Exclusion::kCurrentRow) {
      return fail(
                 ErrorCode::kUnsupported,
                 "only EXCLUDE NO OTHERS and EXCLUDE CURRENT ROW exclusion modes are supported in live views")
          .at(frame->span);
    }
    // The binder has the message for an unknown function, and for an EMA with a frame.
    const std::vector<std::string_view> known = window_function_names();
    if (spec.anchor || std::ranges::find(known, name) == known.end() ||
        (frame && name == "avg" && call.arguments.size() > 2))
      return {};
    const bool ends_here =
        frame ? frame->end.kind == BoundKind::kCurrentRow && frame->exclusion == ast::Frame::Exclusion::kNone
              : true;
    const bool ordered = by_time(spec) || (frame && frame->mode == Mode::kRows);
    if (name == "last_value" && call.call()->nulls != ast::NullTreatment::kIgnore && ends_here && ordered)
      return {};
    return check_bounded(call, spec, ends_here);
  }

  Status check_bounded(const ast::Expr& call, const ast::WindowSpec& spec, bool ends_here) const {
    const std::string& name = call.text;
    const auto& frame = spec.frame;
    const bool unbounded = !frame || frame->start.kind == BoundKind::kUnboundedPreceding;
    if (!frame || (unbounded && ends_here && frame->mode == Mode::kRange)) {
      TRY(check_anchor_used());
      const bool ranks = is_one_of(name, {"row_number", "rank", "dense_rank"});
      return redirect(
          call.span, "live view unbounded window must have an ANCHOR clause",
          ranks ? concat("; live view select cannot use ", name, "() without an anchored WINDOW") : "");
    }
    if (is_one_of(name, {"row_number", "rank", "dense_rank"})) {
      return redirect(call.span, "live view select cannot use ", name, "() without an anchored WINDOW");
    }
    if (unbounded)
      return redirect(frame->span, "live view select cannot use ", name,
                      "() over a frame starting at UNBOUNDED PRECEDING");
    if (spec.partition_by.empty()) {
      return redirect(
          call.span, "live view select cannot use window function ", name,
          "(); incremental snapshot is not supported for this function yet; it needs PARTITION BY");
    }
    return {};
  }

  const ast::Select& select_;
  std::span<const Field> fields_;
  const std::string& time_;
  const ast::Name* anchored_ = nullptr;
  bool has_window_call_ = false;
};

Status check_deterministic(const Expression& expression) {
  const Expression* call = expression.find(varies);
  if (call != nullptr)
    return refuse(call->span, "non-deterministic function cannot be used in live view: ", call->name, "()");
  return {};
}

bool same_keys(const std::vector<Expression>& a, const std::vector<Expression>& b) {
  return std::ranges::is_permutation(a, b);
}

// `read` marks the base columns that the query uses outside anchors.
Status check_windows(std::span<const Window* const> windows, const std::vector<bool>& read,
                     const Relation& base) {
  const Window* range = nullptr;
  for (const Window* window : windows) {
    for (const StatefulExpression& call : window->calls) {
      if (call.function.role == WindowRole::kLag && call.function.distance == 0)
        return refuse(call.span, "live view select cannot use lag() with an offset of 0");
      if (call.function.role == WindowRole::kLead || call.function.role == WindowRole::kShift)
        return refuse(call.span, kNotIncremental, "the offset of lag() must be a positive constant");
    }
    if (window->frame.start.months != 0 || window->frame.end.months != 0)
      return refuse(window->span, "a live view's frame cannot be in months or years, whose lengths vary");
    if (!window->streams)
      return refuse(window->span, kNotIncremental, "this window must ORDER BY the designated timestamp");
    if (window->frame.mode == Mode::kRange && !window->frame.start.unbounded) {
      if (range != nullptr && !same_keys(range->partition, window->partition)) {
        return redirect(
            window->span,
            "live view RANGE window functions must use the same PARTITION BY and ORDER BY domain");
      }
      range = window;
    }
    if (!window->anchor) continue;
    const Expression* unread =
        window->anchor->find([&](const Expression& node) { return node.is_column() && !read[node.index]; });
    if (unread != nullptr) {
      return refuse(unread->span, "Invalid column: ", base.fields[unread->index].name)
          .with_hint("an ANCHOR EXPRESSION can only use columns that the rest of the query reads");
    }
  }
  return {};
}

}  // namespace

Result<std::shared_ptr<Relation>> check_live_syntax(const ast::Query& query, const Catalog& catalog) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr) return redirect(query.span, kNotSimple, "it must be one SELECT");
  TRY_ASSIGN(auto base, find_base(query, *select, catalog));
  TRY(SyntaxRules(*select, *base).check(query));
  return base;
}

Status check_live_plan(Plan& plan, const Relation& base) {
  std::vector<bool> read(base.fields.size());
  std::vector<const Window*> windows;
  for (Plan* node = &plan; !node->inputs.empty(); node = node->inputs.data()) {
    const Expression* anchor = nullptr;
    if (node->as<GroupStep>() != nullptr) return redirect({}, kNotPlain, "it cannot group rows");
    if (node->as<JoinStep>() != nullptr) return redirect({}, kNotSimple, "it cannot have a subquery");
    if (const auto* step = node->as<WindowStep>()) {
      for (const Window& window : step->windows) {
        windows.push_back(&window);
        if (window.anchor) anchor = &*window.anchor;
      }
    }
    Status status;
    node->for_each_expression([&](const Expression& expression) {
      if (status) status = check_deterministic(expression);
      if (&expression != anchor) expression.mark_columns(read);
    });
    TRY(std::move(status));
    if (const auto* filter = node->as<FilterStep>()) {
      const auto is_time = [&](const Expression& part) {
        return part.is_column() && part.index == base.time_column;
      };
      if (const Expression* time = filter->condition.find(is_time)) {
        return redirect(time->span, "live view select cannot filter on the designated timestamp yet");
      }
    }
  }
  return check_windows(windows, read, base);
}

}  // namespace freshet
