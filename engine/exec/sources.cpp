// The operators that have no input.
#include "exec/row_source.h"
#include "exec/scan_lanes.h"
#include "exec/time_bounds.h"
#include "function/series.h"
#include "storage/scanner.h"

namespace freshet {
namespace {

class Scan final : public ScanOperator {
 public:
  Scan(Runtime& runtime, const ScanStep& step)
      : runtime_(runtime),
        relation_(step.relation),
        with_expired_(step.with_expired),
        bounds_(runtime, step.bounds),
        tests_(step.tests),
        test_values_(runtime, TimeBounds::values_of(step.tests)),
        scanner_(runtime.memory, relation_->rows.shape(), step.columns, step.reverse) {}

  void open() override {
    const RowSet& rows = visible_rows(runtime_, *relation_);
    runtime_.meter.total_rows += rows.rows();
    scanner_.open(rows);
    first_live_ = with_expired_ ? INT64_MIN : relation_->first_live(runtime_.environment.now);
    narrowed_ = bounds_.empty() && tests_.empty() && first_live_ == INT64_MIN;
  }

  Result<Scanner*> scanner() override {
    if (!std::exchange(narrowed_, true)) TRY(narrow());
    return &scanner_;
  }

  Result<Batch> drain() override {
    TRY(scanner());
    TRY_ASSIGN(const Batch rows, scanner_.next());
    runtime_.meter.count(rows);
    return rows;
  }

  void close() override { scanner_.close(); }

 private:
  // A value that fails is left to the filter, which may never need it.
  void pass_tests() {
    scanner_.tests().clear();
    const Result<Batch> values = test_values_.evaluate({{}, 1});
    for (size_t i = 0; values && i < tests_.size(); ++i)
      scanner_.tests().push_back({tests_[i].column, tests_[i].op, Value::at(values->columns[i], 0)});
  }

  Status narrow() {
    TRY_ASSIGN(const TimeRange range, bounds_.evaluate());
    pass_tests();
    return scanner_.narrow({std::max(range.first, first_live_), range.last});
  }

  Runtime& runtime_;
  std::shared_ptr<Relation> relation_;
  bool with_expired_;
  int64_t first_live_ = INT64_MIN;
  TimeBounds bounds_;
  std::vector<ScanTest> tests_;
  Evaluator test_values_;
  Scanner scanner_;
  bool narrowed_ = false;
};

class Values final : public Operator {
 public:
  Values(Runtime& runtime, const Plan& plan)
      : step_(*plan.as<ValuesStep>()),
        computed_(runtime, expressions_of(step_)),
        rows_(runtime.memory, types_of(plan.fields)) {}

  void open() override { given_ = false; }

  Result<Batch> drain() override {
    if (std::exchange(given_, true)) return Batch{};
    TRY_ASSIGN(const Batch computed, computed_.evaluate({{}, 1}));
    rows_.clear();
    for (size_t cell = 0, next = 0; cell < step_.cells.size(); ++cell) {
      const bool is_computed = next < step_.computed.size() && step_.computed[next].first == cell;
      TRY_ALLOC(rows_[cell % rows_.width()].append(
          is_computed ? computed.columns[next++] : step_.cells[cell].vector(), 1));
    }
    rows_.set_rows(step_.rows);
    return rows_.batch();
  }

 private:
  static std::vector<Expression> expressions_of(const ValuesStep& step) {
    std::vector<Expression> expressions;
    expressions.reserve(step.computed.size());
    for (const auto& [cell, expression] : step.computed) expressions.push_back(expression);
    return expressions;
  }

  ValuesStep step_;
  Evaluator computed_;
  Chunk rows_;
  bool given_ = false;
};

class SystemScan final : public Operator {
 public:
  SystemScan(Runtime& runtime, const Plan& plan)
      : runtime_(runtime), fields_(plan.fields), rows_(plan.as<SystemStep>()->rows) {}

  void open() override { values_ = make_values(runtime_, Plan::of_values(fields_, rows_())); }
  Result<Batch> drain() override { return values_->drain(); }
  void close() override { values_.reset(); }

 private:
  Runtime& runtime_;
  std::vector<Field> fields_;
  std::function<ValueRows()> rows_;
  OperatorPtr values_;
};

class Series final : public Operator {
 public:
  Series(Runtime& runtime, const Plan& plan)
      : meter_(runtime.meter),
        step_span_(plan.as<SeriesStep>()->arguments[2].span),
        arguments_(runtime, plan.as<SeriesStep>()->arguments),
        values_(runtime.memory, plan.fields[0].type) {}

  void open() override { started_ = false; }

  Result<Batch> drain() override {
    if (!std::exchange(started_, true)) TRY(start());
    values_.clear();
    auto* values = values_.extend<int64_t>(kBatchRows);
    TRY_ALLOC(values);
    size_t rows = 0;
    while (rows < kBatchRows && cursor_.has_more()) values[rows++] = cursor_.take();
    vector_ = values_.vector();
    meter_.count({{&vector_, 1}, rows});
    return Batch{{&vector_, 1}, rows};
  }

 private:
  Status start() {
    TRY_ASSIGN(const Batch arguments, arguments_.evaluate({{}, 1}));
    cursor_ = {};
    if (std::ranges::any_of(arguments.columns, [](const Vector& argument) { return argument.is_null(0); }))
      return {};
    return located(cursor_.start(arguments.columns, 0), step_span_);
  }

  Meter& meter_;
  Span step_span_;
  Evaluator arguments_;
  Column values_;
  Vector vector_;
  bool started_ = false;
  SeriesCursor cursor_;
};

}  // namespace

OperatorPtr make_scan(Runtime& runtime, const Plan& plan) {
  return std::make_unique<Scan>(runtime, *plan.as<ScanStep>());
}
OperatorPtr make_values(Runtime& runtime, const Plan& plan) {
  return std::make_unique<Values>(runtime, plan);
}
OperatorPtr make_series(Runtime& runtime, const Plan& plan) {
  return std::make_unique<Series>(runtime, plan);
}
OperatorPtr make_system_scan(Runtime& runtime, const Plan& plan) {
  return std::make_unique<SystemScan>(runtime, plan);
}

}  // namespace freshet
