#include "plan/views/summary.h"

#include "function/aggregate_combinators.h"
#include "plan/time_order.h"

namespace freshet {
namespace {

// Writing expressions out in terms of the table can multiply their size.
constexpr size_t kMostSummaryNodes = 2000;

struct MergingRule {
  std::string_view names;  // each between spaces
  PartMerging merging;
};

using MergingKind = PartMerging::Kind;

constexpr auto kMergingRules = std::to_array<MergingRule>({
    {" count count_if regr_count ", {MergingKind::kResults, "sum"}},
    {" min ", {MergingKind::kResults, "min"}},
    {" max ", {MergingKind::kResults, "max"}},
    {" bool_and every ", {MergingKind::kResults, "bool_and"}},
    {" bool_or ", {MergingKind::kResults, "bool_or"}},
    {" bit_and groupbitand ", {MergingKind::kResults, "bit_and"}},
    {" bit_or groupbitor ", {MergingKind::kResults, "bit_or"}},
    {" bit_xor groupbitxor ", {MergingKind::kResults, "bit_xor"}},
    {" sum ksum nsum sumkahan avg mean ", {MergingKind::kState, "", "total"}},
    {" var_pop var_samp variance stddev_pop stddev_samp stddev varpop varsamp stddevpop stddevsamp ",
     {MergingKind::kState, "", "spread"}},
    {" covar_pop covar_samp covarpop covarsamp ", {MergingKind::kState, "", "covariance"}},
    {" corr ", {MergingKind::kState, "", "correlation"}},
    {" approx_quantile approx_percentile ", {MergingKind::kState, "", "quantiles"}},
    {" quantiletdigest quantilestdigest mediantdigest quantiletiming quantilestiming mediantiming ",
     {MergingKind::kState, "", "quantiles"}},
    {" approx_count_distinct count_distinct uniq uniqcombined uniqcombined64 uniqhll12 ",
     {MergingKind::kState, "", "distinct"}},
    {" dc ", {MergingKind::kState, "", "many distinct"}},
    {" stats_agg ", {MergingKind::kState, "", "stats_agg"}},
    {" percentile_agg ", {MergingKind::kState, "", "percentile_agg"}},
    {" first ", {MergingKind::kByTime, "first"}},
    {" last ", {MergingKind::kByTime, "last"}},
    {" first_not_null any_value any ", {MergingKind::kByTime, "first_not_null"}},
    {" last_not_null anylast ", {MergingKind::kByTime, "last_not_null"}},
});

bool counts_rows(const StatefulExpression& call) {
  return call.name == "count" && !call.distinct &&
         std::ranges::all_of(call.inputs, [](const Expression& input) {
           return input.is_constant() && !input.value.is_null();
         });
}

// Puts what is over the step's rows in terms of its input's.
bool pass_through(const Plan& step, Grouping& grouping) {
  if (const auto* filter = step.as<FilterStep>()) {
    const Conditions terms = terms_of(filter->condition);
    grouping.filter.insert(grouping.filter.begin(), terms.begin(), terms.end());
    return true;
  }
  if (step.as<SortStep>() != nullptr)
    return std::ranges::none_of(grouping.aggregates,
                                [](const auto& call) { return call.function.needs_arrival; });
  const auto* projection = step.as<ProjectStep>();
  if (projection == nullptr || std::ranges::any_of(projection->expressions, is_volatile)) return false;
  size_t nodes = 0;
  const auto rewrite = [&](std::vector<Expression>& expressions) {
    for (Expression& expression : expressions) {
      substitute(expression, projection->expressions);
      nodes += count_nodes(expression);
    }
  };
  rewrite(grouping.filter);
  rewrite(grouping.keys);
  for (StatefulExpression& call : grouping.aggregates) {
    rewrite(call.inputs);
    rewrite(call.arguments);
  }
  return nodes <= kMostSummaryNodes;
}

bool any_expression(const Grouping& grouping, const std::function<bool(const Expression&)>& test) {
  return std::ranges::any_of(grouping.filter, test) || std::ranges::any_of(grouping.keys, test) ||
         std::ranges::any_of(grouping.aggregates,
                             [&](const auto& call) { return std::ranges::any_of(call.inputs, test); });
}

std::optional<ViewSummary::Time> find_bucket_key(const Grouping& grouping) {
  const Relation& table = *grouping.table;
  std::optional<ViewSummary::Time> found;
  for (size_t column = 0; column < table.fields.size(); ++column) {
    if (table.fields[column].type.id() != TypeId::kTimestamp || (found && column != table.time_column))
      continue;
    const auto key = std::ranges::find_if(
        grouping.keys, [&](const Expression& other) { return is_bucket_of(other, column); });
    if (key != grouping.keys.end()) found = {static_cast<size_t>(key - grouping.keys.begin()), column};
  }
  return found;
}

// The steps of a view's plan, from the top down to its grouping.
class Chain {
 public:
  explicit Chain(Plan& plan) {
    for (Plan* step = &plan; steps_.empty() || steps_.back()->as<GroupStep>() == nullptr;
         step = step->inputs.data()) {
      steps_.push_back(step);
      if (step->inputs.size() != 1) break;
    }
  }

  Plan& grouping() const { return *steps_.back(); }

  bool keeps_all_groups() const {
    return std::all_of(steps_.begin(), steps_.end() - 1,
                       [](const Plan* step) { return step->is_one_of<ProjectStep, SortStep>(); });
  }

  // The view's column that is this field of the grouping.
  std::optional<size_t> column_of(size_t field) const {
    for (size_t column = 0; column < steps_[0]->fields.size(); ++column) {
      std::optional<size_t> source = column;
      for (const Plan* step : steps_) {
        const auto* projection = step->as<ProjectStep>();
        if (projection == nullptr || !source) continue;
        const Expression& value = projection->expressions[*source];
        source = value.is_column() ? std::optional(value.index) : std::nullopt;
      }
      if (source == field) return column;
    }
    return std::nullopt;
  }

  // Makes it the view's last column.
  size_t expose(size_t field) const {
    const Field hidden{concat(kHiddenColumnPrefix, steps_[0]->fields.size()), grouping().fields[field].type};
    for (size_t i = steps_.size() - 1; i-- > 0;) {
      Plan& step = *steps_[i];
      if (auto* projection = step.as<ProjectStep>()) {
        projection->expressions.push_back(Expression::column(field, hidden.type));
        field = step.fields.size();
        step.fields.push_back(hidden);
      } else {
        step.fields.resize(step.inputs[0].fields.size(), hidden);
      }
    }
    return field;
  }

  size_t add_state(size_t aggregate) const {
    auto& calls = grouping().as<GroupStep>()->aggregates;
    calls.push_back(state_call(calls[aggregate]));
    grouping().fields.push_back({calls.back().name, TypeId::kBlob});
    return expose(grouping().fields.size() - 1);
  }

 private:
  std::vector<Plan*> steps_;
};

void store_aggregates(const Chain& chain, ViewSummary& summary) {
  const std::vector<StatefulExpression>& calls = summary.grouping.aggregates;
  for (size_t i = 0; i < calls.size(); ++i) {
    const size_t field = summary.grouping.keys.size() + i;
    ViewSummary::Stored stored{chain.column_of(field)};
    const MergingKind kind = merging_of(calls[i]).kind;
    if (!stored.result && (kind == MergingKind::kResults || kind == MergingKind::kByTime))
      stored.result = chain.expose(field);
    for (size_t other = 0; kind == MergingKind::kState && other <= i && !stored.state; ++other) {
      if (are_alike(calls[other], calls[i], true))
        stored.state = other < i ? summary.aggregates[other].state : chain.add_state(i);
    }
    summary.aggregates.push_back(stored);
  }
}

}  // namespace

std::optional<Grouping> grouping_of(const Plan& plan) {
  const auto* step = plan.as<GroupStep>();
  if (step == nullptr || step->looks_up || plan.inputs.size() != 1) return std::nullopt;
  Grouping grouping{nullptr, {}, step->keys, step->aggregates};
  const Plan* input = plan.inputs.data();
  for (; input->as<ScanStep>() == nullptr; input = input->inputs.data()) {
    if (!pass_through(*input, grouping)) return std::nullopt;
  }
  const ScanStep& scan = *input->as<ScanStep>();
  grouping.table = scan.relation;
  const Relation& table = *grouping.table;
  if (!scan.bounds.empty() || table.has_row_ttl() || table.rollup || any_expression(grouping, is_volatile))
    return std::nullopt;
  return grouping;
}

PartMerging merging_of(const StatefulExpression& call) {
  const std::optional<AggregateName> name = split_aggregate_name(call.name);
  if (!name || name->merges || name->gives_state || call.distinct) return {};
  for (const auto& [names, merging] : kMergingRules) {
    if (names.find(concat(' ', name->base, ' ')) == std::string_view::npos) continue;
    if (merging.kind != MergingKind::kByTime) return merging;
    // The value, its time and its arrival, with no ORDER BY of its own.
    if (call.inputs.size() != 3 || !call.clauses.empty() || !call.inputs[1].is_column()) return {};
    if (call.ignore_nulls)
      return {merging.kind, merging.function[0] == 'f' ? "first_not_null" : "last_not_null"};
    return merging;
  }
  return {};
}

bool are_alike(const StatefulExpression& a, const StatefulExpression& b, bool by_state) {
  if (counts_rows(a) && counts_rows(b)) return !by_state;
  if (a.inputs != b.inputs || a.distinct != b.distinct) return false;
  const PartMerging left = merging_of(a);
  const PartMerging right = merging_of(b);
  if (by_state) return left.kind == MergingKind::kState && left.family == right.family;
  return a == b || (!left.function.empty() && left.function == right.function);
}

StatefulExpression state_call(StatefulExpression call) {
  call.name += "state";
  call.function = saving_state(std::move(call.function));
  return call;
}

std::shared_ptr<const ViewSummary> summarise(Plan& plan) {
  const Chain chain(plan);
  std::optional<Grouping> grouping = grouping_of(chain.grouping());
  if (!grouping || &chain.grouping() == &plan) return nullptr;
  auto summary = std::make_shared<ViewSummary>(ViewSummary{std::move(*grouping)});
  if (!chain.keeps_all_groups()) summary->flaw = "it does not keep all of its groups as they are";
  if (any_expression(summary->grouping, &Expression::reads_clock))
    summary->flaw = "its query reads the clock";
  for (size_t key = 0; summary->flaw.empty() && key < summary->grouping.keys.size(); ++key) {
    const std::optional<size_t> column = chain.column_of(key);
    if (!column) summary->flaw = "it has no column for one of the keys that it groups by";
    summary->key_columns.push_back(column.value_or(0));
  }
  if (!summary->flaw.empty()) return summary;
  summary->time = find_bucket_key(summary->grouping);
  store_aggregates(chain, *summary);
  return summary;
}

}  // namespace freshet
