#include "plan/plan.h"

#include <numeric>

namespace freshet {

std::vector<Expression> JoinStep::right_keys() const {
  std::vector<Expression> right(keys.size());
  std::ranges::transform(keys, right.begin(), &Key::right);
  return right;
}

Plan Plan::over(Plan input, Step step) {
  Plan plan{std::move(step), {}, input.fields, input.time_column};
  plan.inputs.push_back(std::move(input));
  return plan;
}

Plan Plan::scan(std::shared_ptr<Relation> relation) {
  Plan plan{ScanStep{}, {}, relation->fields, relation->timestamp_column()};
  ScanStep& scan = *plan.as<ScanStep>();
  scan.columns.resize(plan.fields.size());
  std::iota(scan.columns.begin(), scan.columns.end(), 0);
  scan.relation = std::move(relation);
  return plan;
}

Plan Plan::scan_shown(std::shared_ptr<Relation> relation) {
  const size_t width = relation->shown_fields().size();
  Plan plan = scan(std::move(relation));
  plan.fields.resize(width);
  plan.as<ScanStep>()->columns.resize(width);
  return plan;
}

Plan Plan::project(Plan input, std::vector<Expression> expressions, std::span<const std::string> names) {
  std::vector<Field> fields;
  std::optional<size_t> time_column;
  for (size_t i = 0; i < expressions.size(); ++i) {
    const Expression& expression = expressions[i];
    fields.push_back({expression.is_column() ? input.fields[expression.index].name : "", expression.type});
    if (i < names.size()) fields.back().name = names[i];
    if (!time_column && expression.is_column() && expression.index == input.time_column) time_column = i;
  }
  Plan plan = over(std::move(input), ProjectStep{std::move(expressions)});
  plan.fields = std::move(fields);
  plan.time_column = time_column;
  return plan;
}

Plan Plan::of_values(std::vector<Field> fields, const ValueRows& rows) {
  ValuesStep values;
  values.rows = rows.size();
  for (const auto& row : rows) values.cells.insert(values.cells.end(), row.begin(), row.end());
  return {std::move(values), {}, std::move(fields), {}};
}

ScanStep& Plan::leftmost_scan() { return inputs.empty() ? *as<ScanStep>() : inputs[0].leftmost_scan(); }
const ScanStep& Plan::leftmost_scan() const {
  return inputs.empty() ? *as<ScanStep>() : inputs[0].leftmost_scan();
}

std::vector<Expression> Plan::columns() const {
  std::vector<Expression> columns;
  columns.reserve(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) columns.push_back(Expression::column(i, fields[i].type));
  return columns;
}

void Plan::move_to(Span span) {
  for_each_expression([span](Expression& expression) { expression.move_to(span); });
  if (auto* group = as<GroupStep>()) {
    for (StatefulExpression& call : group->aggregates) call.span = span;
  } else if (auto* windows = as<WindowStep>()) {
    for (Window& window : windows->windows) {
      for (StatefulExpression& call : window.calls) call.span = span;
    }
  }
  for (Plan& input : inputs) input.move_to(span);
}

void Plan::for_each_expression(const std::function<void(Expression&)>& visit) {
  const auto visit_all = [&](std::vector<Expression>& expressions) {
    std::ranges::for_each(expressions, visit);
  };
  if (auto* scan = as<ScanStep>()) {
    for (TimeBound& bound : scan->bounds) visit(bound.value);
    for (ScanTest& test : scan->tests) visit(test.value);
  } else if (auto* values = as<ValuesStep>()) {
    for (auto& [cell, expression] : values->computed) visit(expression);
  } else if (auto* series = as<SeriesStep>()) {
    visit_all(series->arguments);
  } else if (auto* filter = as<FilterStep>()) {
    visit(filter->condition);
  } else if (auto* projection = as<ProjectStep>()) {
    visit_all(projection->expressions);
  } else if (auto* unnest = as<UnnestStep>()) {
    visit(unnest->array);
  } else if (auto* group = as<GroupStep>()) {
    visit_all(group->keys);
    for (StatefulExpression& aggregate : group->aggregates) visit_all(aggregate.inputs);
  } else if (auto* windows = as<WindowStep>()) {
    for (Window& window : windows->windows) window.for_each_expression(visit);
  } else if (auto* sort = as<SortStep>()) {
    for (SortKey& key : sort->keys) visit(key.expression);
    visit_all(sort->needed);
  } else if (auto* limit = as<LimitStep>()) {
    visit(limit->count);
    visit(limit->offset);
  } else if (auto* top = as<TopStep>()) {
    visit_all(top->partition);
    for (SortKey& key : top->order) visit(key.expression);
  } else if (auto* fill = as<FillStep>()) {
    visit_all(fill->settings);
  } else if (auto* groups = as<StreamGroupStep>(); groups != nullptr && groups->having) {
    visit(*groups->having);
  } else if (auto* records = as<StreamJoinStep>()) {
    for (JoinStep::Key& key : records->keys) {
      visit(key.left);
      visit(key.right);
    }
  } else if (auto* join = as<JoinStep>()) {
    for (JoinStep::Key& key : join->keys) {
      visit(key.left);
      visit(key.right);
    }
    if (join->residual) visit(*join->residual);
    if (join->times) {
      visit(join->times->left);
      visit(join->times->right);
    }
  }
}

}  // namespace freshet
