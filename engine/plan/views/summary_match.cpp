#include "plan/views/summary_match.h"

#include "plan/explain.h"
#include "plan/optimizer/pushdown.h"
#include "plan/time_order.h"
#include "plan/views/bucket_probe.h"
#include "plan/views/implication.h"

namespace freshet {
namespace {

template <class... Parts>
Error mismatch(const Parts&... parts) {
  return fail(ErrorCode::kUnsupported, parts...);
}

class SummaryMatcher {
 public:
  SummaryMatcher(Runtime& runtime, const Grouping& query, const ViewSummary& view)
      : runtime_(runtime), query_(query), view_(view), own_(view.grouping) {}

  Result<SummaryMatch> match() && {
    if (!view_.flaw.empty()) return mismatch(view_.flaw);
    if (view_.time) {
      buckets_.emplace(runtime_, own_.keys[view_.time->key], view_.time->column);
      if (!buckets_->gives_starts()) return mismatch("its buckets follow a zone's clock, and may interleave");
    }
    TRY(match_filter());
    for (const Expression& key : query_.keys) {
      std::optional<Expression> mapped = over_view(key);
      if (!mapped && is_time_bucket(key))
        return mismatch("its buckets do not add up to those of ", shown(key));
      if (!mapped) return mismatch("it is not grouped by ", shown(key));
      match_.keys.push_back(std::move(*mapped));
    }
    for (const StatefulExpression& call : query_.aggregates) {
      TRY_ASSIGN(match_.parts.emplace_back(), part_for(call));
    }
    return std::move(match_);
  }

 private:
  std::string shown(const Expression& expression) const {
    return describe_expression(expression, query_.table->fields);
  }

  // Takes out the terms that limit the time.
  TimeRange take_limits(Conditions& terms) const {
    TimeRange range;
    std::erase_if(terms, [&](const Expression& term) {
      const std::optional<ScanTest> test = view_.time ? as_test(term) : std::nullopt;
      if (!test || test->column != view_.time->column) return false;
      const Result<Value> limit = evaluate_once(runtime_, test->value);
      if (!limit || limit->is_null()) return false;
      const int64_t time = limit->as_integer();
      if (test->op[0] != '>') range.last = std::min(range.last, time - (test->op == "<" ? 1 : 0));
      if (test->op[0] != '<') range.first = std::max(range.first, time + (test->op == ">" ? 1 : 0));
      return true;
    });
    return range;
  }

  Status match_filter() {
    Conditions asked = query_.filter;
    Conditions applied = own_.filter;
    match_.asked = take_limits(asked);
    match_.let_in = overlap(match_.asked, take_limits(applied));
    for (const Expression& term : applied) {
      if (!implies(asked, term)) return mismatch("it has only the rows where ", shown(term));
    }
    for (const Expression& term : asked) {
      if (implies(applied, term)) continue;
      std::optional<Expression> mapped = over_view(term);
      if (!mapped) return mismatch("its groups cannot tell whether ", shown(term));
      match_.filter.push_back(std::move(*mapped));
    }
    return {};
  }

  bool is_time_bucket(const Expression& expression) const {
    const bool is_date = expression.name == "cast" && expression.type.id() == TypeId::kDate;
    return view_.time && is_bucket_of(is_date ? expression.arguments[0] : expression, view_.time->column);
  }

  Expression key_column(size_t key) const {
    return Expression::column(view_.key_columns[key], own_.keys[key].type);
  }

  TimeRange stored_times() const {
    const Relation& table = *query_.table;
    if (table.time_column != view_.time->column) return match_.asked;
    if (table.rows.rows() == 0) return {0, 0};
    return {table.rows.segments().front()->first().time, table.rows.newest_time()};
  }

  // What has this value for all the rows of a group.
  std::optional<Expression> over_view(Expression expression) {
    if (const auto key = std::ranges::find(own_.keys, expression); key != own_.keys.end())
      return key_column(static_cast<size_t>(key - own_.keys.begin()));
    if (expression.is_column()) return std::nullopt;
    if (is_time_bucket(expression) &&
        BucketProbe(runtime_, expression, view_.time->column).is_made_of(*buckets_, stored_times())) {
      substitute(expression, std::vector(view_.time->column + 1, key_column(view_.time->key)));
      return expression;
    }
    for (Expression& argument : expression.arguments) {
      std::optional<Expression> mapped = over_view(std::move(argument));
      if (!mapped) return std::nullopt;
      argument = std::move(*mapped);
    }
    return expression;
  }

  // Whether the query groups by each of the view's keys, but perhaps for its bucket.
  bool keeps_keys(bool bucket_too) const {
    for (size_t key = 0; key < own_.keys.size(); ++key) {
      const bool is_wanted = bucket_too || !view_.time || key != view_.time->key;
      if (is_wanted && std::ranges::count(query_.keys, own_.keys[key]) == 0) return false;
    }
    return true;
  }

  Result<SummaryMatch::Part> part_for(const StatefulExpression& call) const {
    const PartMerging merging = merging_of(call);
    std::optional<size_t> result;
    for (size_t i = 0; i < own_.aggregates.size(); ++i) {
      const ViewSummary::Stored& stored = view_.aggregates[i];
      if (stored.state && are_alike(call, own_.aggregates[i], true))
        return SummaryMatch::Part{merging, *stored.state};
      if (stored.result && are_alike(call, own_.aggregates[i], false)) result = stored.result;
    }
    const std::string name = describe_call(call, query_.table->fields);
    if (!result) return mismatch("it does not have ", name);
    const bool merges_by_time = merging.kind == PartMerging::Kind::kByTime && view_.time &&
                                call.inputs[1].index == view_.time->column && keeps_keys(false);
    if (merging.kind == PartMerging::Kind::kResults || merges_by_time)
      return SummaryMatch::Part{merging, *result};
    // Each group then has one part.
    if (keeps_keys(true)) return SummaryMatch::Part{{PartMerging::Kind::kResults, "min"}, *result};
    return mismatch("its groups' ", name, " cannot be merged");
  }

  Runtime& runtime_;
  const Grouping& query_;
  const ViewSummary& view_;
  const Grouping& own_;
  std::optional<BucketProbe> buckets_;
  SummaryMatch match_;
};

}  // namespace

Result<SummaryMatch> match_summary(Runtime& runtime, const Grouping& query, const ViewSummary& view) {
  return SummaryMatcher(runtime, query, view).match();
}

}  // namespace freshet
