#include "function/evaluator.h"

#include <optional>

#include "base/simd.h"
#include "column/compare.h"
#include "column/dictionary.h"

namespace freshet {

using Kind = Expression::Kind;

namespace {

// For = or <> between a SYMBOL and one text: which argument is the symbol, cast to text.
std::optional<size_t> compared_symbol(const Expression& call) {
  if (call.kind != Kind::kCall || (call.name != "=" && call.name != "<>")) return std::nullopt;
  for (size_t side = 0; side < 2; ++side) {
    const Expression& cast = call.arguments[side];
    if (cast.name == "cast" && cast.type.id() == TypeId::kText &&
        cast.arguments[0].type.id() == TypeId::kSymbol && call.arguments[1 - side].is_uniform())
      return side;
  }
  return std::nullopt;
}

}  // namespace

class Evaluator::Node {
 public:
  Node(Runtime& runtime, const Expression& expression, bool single_row = false)
      : runtime_(&runtime),
        kind_(expression.kind),
        span_(expression.span),
        index_(expression.index),
        value_(expression.value),
        kernel_(expression.kernel),
        arguments_(expression.arguments.size()),
        result_(runtime.memory, expression.type) {
    uniform_ = !single_row && expression.type.id() != TypeId::kSymbol && !expression.arguments.empty() &&
               expression.is_uniform();
    if (uniform_) {
      children_.emplace_back(runtime, expression, true);
      return;
    }
    if (const std::optional<size_t> side = compared_symbol(expression)) {
      equal_code_gives_ = expression.name == "=" ? 1 : 0;
      children_.emplace_back(runtime, expression.arguments[*side].arguments[0], single_row);
      children_.emplace_back(runtime, expression.arguments[1 - *side], true);
      return;
    }
    children_.reserve(expression.arguments.size());
    for (const Expression& argument : expression.arguments)
      children_.emplace_back(runtime, argument, single_row);
  }

  Result<Vector> evaluate(const Batch& input) {
    if (uniform_) {
      TRY_ASSIGN(const Vector one, children_[0].evaluate({{}, 1}));
      return input.rows <= 1 ? one : repeat(Value::at(one, 0), input.rows);
    }
    switch (kind_) {
      case Kind::kColumn: return input.columns[index_];
      case Kind::kOperand: return input.columns.back();
      case Kind::kParameter: return repeat(runtime_->parameters[index_], input.rows);
      case Kind::kWith: return with_operand(input);
      case Kind::kConstant: return repeat(value_, input.rows);
      default: break;
    }
    result_.clear();
    TRY(compute(input));
    return result_.vector();
  }

 private:
  // Scratch for the nodes that choose among their arguments.
  struct Choosing {
    explicit Choosing(Memory& memory) : open(memory), taken(memory) {}

    Buffer<uint8_t> open;  // 1 for each row that no argument has decided yet
    Buffer<uint8_t> taken;
  };

  // Scratch for evaluating on some rows only.
  struct Subset {
    Subset(Memory& memory, const Type& type) : rows(memory), values(memory, type) {}

    Buffer<uint32_t> rows;
    Column values;
  };

  Status compute(const Batch& input) {
    switch (kind_) {
      case Kind::kAnd: return connect(input, 0);
      case Kind::kOr: return connect(input, 1);
      case Kind::kIsNull: return test_null(input);
      case Kind::kCase:
      case Kind::kCoalesce: return choose(input);
      default: break;
    }
    if (equal_code_gives_) return compare_codes(input);
    for (size_t i = 0; i < children_.size(); ++i) {
      TRY_ASSIGN(arguments_[i], children_[i].evaluate(input));
    }
    return located(kernel_({arguments_, input.rows, result_, runtime_->environment}), span_);
  }

  Status compare_codes(const Batch& input) {
    TRY_ASSIGN(const Vector symbols, children_[0].evaluate(input));
    TRY_ASSIGN(const Vector text, children_[1].evaluate({{}, 1}));
    const size_t rows = input.rows;
    if (text.is_null(0)) {
      TRY_ALLOC(result_.push_nulls(rows));
      return {};
    }
    const uint32_t code = symbols.type->dictionary().find(text.text(0));
    const auto* codes = symbols.values<uint32_t>();
    const uint8_t other_gives = *equal_code_gives_ ^ 1;
    auto* results = result_.extend<uint8_t>(rows);
    TRY_ALLOC(results != nullptr && (symbols.nulls == nullptr || result_.null_flags() != nullptr));
    vectorised([=] {
      for (size_t row = 0; row < rows; ++row) results[row] = (codes[row] == code ? 1 : 0) ^ other_gives;
    });
    if (symbols.nulls != nullptr) std::copy_n(symbols.nulls, rows, result_.null_flags());
    return {};
  }

  // Kernels see only flat vectors, so a constant is repeated once and kept.
  Result<Vector> repeat(const Value& value, size_t rows) {
    if (rows <= 1) return value.vector();
    if (&value != &value_ && value != value_) {
      value_ = value;
      result_.clear();
    }
    if (result_.size() < rows) TRY_ALLOC(result_.append_repeated(value_.vector(), 0, rows - result_.size()));
    return result_.vector();
  }

  Result<Vector> with_operand(const Batch& input) {
    TRY_ASSIGN(const Vector operand, children_[0].evaluate(input));
    arguments_.assign(input.columns.begin(), input.columns.end());
    arguments_.push_back(operand);
    return children_[1].evaluate({arguments_, input.rows});
  }

  Status test_null(const Batch& input) {
    TRY_ASSIGN(const Vector values, children_[0].evaluate(input));
    auto* flags = result_.extend<uint8_t>(input.rows);
    TRY_ALLOC(flags);
    for (size_t row = 0; row < input.rows; ++row) flags[row] = values.is_null(row) ? 1 : 0;
    return {};
  }

  // Gives values for the rows marked in `wanted`, and anything for the others, on which it must not fail.
  // Evaluating every row is fastest, so it picks the rows out only once that has failed.
  Result<Vector> evaluate_for(const Batch& input, const uint8_t* wanted) {
    if (!picks_rows_) {
      if (auto all = evaluate(input)) return all;
      picks_rows_ = true;
    }
    TRY_ASSIGN(const Selection rows, marked_rows(input.rows, wanted));
    std::vector<Type> types;
    for (const Vector& column : input.columns) types.push_back(*column.type);
    Chunk picked(runtime_->memory, types);
    Column& spread = subset_->values;
    spread.clear();
    TRY_ALLOC(picked.append(input, rows) && spread.push_nulls(input.rows));
    if (!rows.empty()) {
      TRY_ASSIGN(const Vector values, evaluate(picked.batch()));
      TRY_ALLOC(spread.scatter(values, rows));
    }
    return spread.vector();
  }

  Result<Selection> marked_rows(size_t rows, const uint8_t* marks) {
    if (!subset_) subset_ = std::make_unique<Subset>(runtime_->memory, result_.type());
    TRY_ALLOC(select_where(rows, subset_->rows, [marks](size_t row) { return marks[row] != 0; }));
    return Selection(subset_->rows);
  }

  bool open_all(size_t rows) {
    if (!choosing_) choosing_ = std::make_unique<Choosing>(runtime_->memory);
    choosing_->open.clear();
    choosing_->taken.clear();
    return choosing_->open.resize(rows, 1) && choosing_->taken.resize(rows, 0);
  }

  // AND and OR: a row is decided by the first argument that gives `decisive`.
  Status connect(const Batch& input, uint8_t decisive) {
    const size_t rows = input.rows;
    TRY_ALLOC(open_all(rows));
    uint8_t* open = choosing_->open.data();
    uint8_t* unknown = choosing_->taken.data();
    bool any_unknown = false;
    for (Node& child : children_) {
      TRY_ASSIGN(const Vector term, child.evaluate_for(input, open));
      const auto* values = term.values<uint8_t>();
      if (const uint8_t* nulls = term.nulls) {
        any_unknown = true;
        for (size_t row = 0; row < rows; ++row) unknown[row] |= nulls[row];
        for (size_t row = 0; row < rows; ++row) open[row] &= (values[row] ^ decisive) | nulls[row];
      } else {
        for (size_t row = 0; row < rows; ++row) open[row] &= values[row] ^ decisive;
      }
    }
    auto* results = result_.extend<uint8_t>(rows);
    TRY_ALLOC(results);
    for (size_t row = 0; row < rows; ++row) results[row] = open[row] ^ decisive;
    if (!any_unknown) return {};
    uint8_t* nulls = result_.null_flags();
    TRY_ALLOC(nulls);
    for (size_t row = 0; row < rows; ++row) nulls[row] = open[row] & unknown[row];
    return {};
  }

  // CASE and COALESCE.
  Status choose(const Batch& input) {
    const size_t rows = input.rows;
    TRY_ALLOC(open_all(rows) && result_.push_nulls(rows));
    uint8_t* open = choosing_->open.data();
    uint8_t* taken = choosing_->taken.data();
    for (size_t i = 0; i < children_.size(); ++i) {
      TRY_ASSIGN(Vector values, children_[i].evaluate_for(input, open));
      for (size_t row = 0; row < rows; ++row) taken[row] = values.is_null(row) ? 0 : open[row];
      if (kind_ == Kind::kCase && i + 1 < children_.size()) {
        for (size_t row = 0; row < rows; ++row) taken[row] &= values.values<uint8_t>()[row];
        TRY_ASSIGN(values, children_[++i].evaluate_for(input, taken));
      }
      uint8_t* nulls = result_.null_flags();
      visit_layout(result_.type().layout(), [&]<class T>(T) {
        for (size_t row = 0; row < rows; ++row) {
          if (taken[row] == 0) continue;
          result_.values<T>()[row] = values.values<T>()[row];
          nulls[row] = values.is_null(row) ? 1 : 0;
          open[row] = 0;
        }
      });
    }
    return {};
  }

  Runtime* runtime_;
  Kind kind_;
  bool uniform_ = false;  // then the only child computes the value, once a batch
  bool picks_rows_ = false;
  // Set if it compares the codes of its first child with the text of its second.
  std::optional<uint8_t> equal_code_gives_;
  Span span_;
  size_t index_;
  Value value_;
  Kernel kernel_;
  std::vector<Node> children_;
  std::vector<Vector> arguments_;
  Column result_;
  std::unique_ptr<Choosing> choosing_;
  std::unique_ptr<Subset> subset_;
};

Evaluator::Evaluator(Runtime& runtime, std::span<const Expression> expressions)
    : results_(expressions.size()), selection_(runtime.memory) {
  roots_.reserve(expressions.size());
  for (size_t i = 0; i < expressions.size(); ++i) {
    roots_.emplace_back(runtime, expressions[i]);
    if (expressions[i].is_column()) {
      columns_.emplace_back(i, expressions[i].index);
    } else {
      computed_.push_back(i);
    }
  }
}

Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

Result<Batch> Evaluator::evaluate(const Batch& input) {
  for (const auto& [place, column] : columns_) results_[place] = input.columns[column];
  if (computed_.empty()) return Batch{results_, input.rows};
  return compute(input);
}

[[gnu::noinline]] Result<Batch> Evaluator::compute(const Batch& input) {
  for (const size_t i : computed_) {
    TRY_ASSIGN(results_[i], roots_[i].evaluate(input));
  }
  return Batch{results_, input.rows};
}

Result<Selection> Evaluator::select(const Batch& input) {
  TRY_ASSIGN(const Vector condition, roots_[0].evaluate(input));
  const auto* values = condition.values<uint8_t>();
  const uint8_t* nulls = condition.nulls;
  TRY_ALLOC(nulls == nullptr ? select_flagged({values, input.rows}, selection_)
                             : select_where(input.rows, selection_, [=](size_t row) {
                                 return (values[row] & (nulls[row] ^ 1)) != 0;
                               }));
  return Selection(selection_);
}

Result<Value> evaluate_once(Runtime& runtime, const Expression& expression) {
  if (expression.is_constant()) return expression.value;
  Evaluator evaluator(runtime, expression);
  TRY_ASSIGN(const Batch result, evaluator.evaluate({{}, 1}));
  return Value::at(result.columns[0], 0);
}

Kernel membership_kernel(std::vector<Value> values) {
  const bool lists_null = std::erase_if(values, [](const Value& value) { return value.is_null(); }) != 0;
  std::ranges::sort(values,
                    [](const Value& a, const Value& b) { return compare(a.vector(), 0, b.vector(), 0) < 0; });
  return [lists_null, sorted = std::make_shared<const std::vector<Value>>(std::move(values))](
             const Call& call) -> Status {
    const Vector& sought = call.arguments[0];
    auto* found = call.result.extend<uint8_t>(call.rows);
    uint8_t* nulls = call.result.null_flags();
    TRY_ALLOC(found != nullptr && nulls != nullptr);
    for (size_t row = 0; row < call.rows; ++row) {
      const auto order = [&](const Value& value) { return compare(value.vector(), 0, sought, row); };
      const auto at = std::ranges::lower_bound(*sorted, 0, {}, order);
      found[row] = at != sorted->end() && order(*at) == 0 ? 1 : 0;
      nulls[row] = sought.is_null(row) || (lists_null && found[row] == 0) ? 1 : 0;
    }
    return {};
  };
}

Kernel forgiving_kernel(Kernel cast) {
  return [cast = std::move(cast)](const Call& call) -> Status {
    if (cast(call)) return {};
    call.result.clear();
    Column one(call.result.memory(), call.result.type());
    for (size_t row = 0; row < call.rows; ++row) {
      one.clear();
      const Vector value = call.arguments[0].skip(row);
      Status status = cast({{&value, 1}, 1, one, call.environment});
      if (!status && status.error().code() == ErrorCode::kMemory) return status;
      TRY_ALLOC(status ? call.result.append(one.vector(), 1) : call.result.push_nulls(1));
    }
    return {};
  };
}

}  // namespace freshet
