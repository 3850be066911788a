// GROUP BY and DISTINCT. Groups come out in the order in which they first appeared.
#include <numeric>

#include "exec/keyed_states.h"
#include "exec/operator.h"
#include "exec/row_filter.h"

namespace freshet {
namespace {

// Passes each (group, arguments) pair once, for a DISTINCT aggregate.
class FirstSightings {
 public:
  FirstSightings(Memory& memory, std::vector<Type> types)
      : groups_(memory, TypeId::kInt64),
        rows_(memory),
        ids_(memory),
        picked_(memory, types),
        seen_(memory, with_group(std::move(types))) {}

  // Narrows both to the rows that are new.
  Status narrow(Batch& arguments, Selection& groups) {
    groups_.clear();
    auto* numbers = groups_.extend<int64_t>(arguments.rows);
    rows_.clear();
    ids_.clear();
    TRY_ALLOC(numbers != nullptr && rows_.reserve(arguments.rows) && ids_.reserve(arguments.rows));
    std::ranges::copy(groups, numbers);
    keys_.assign(arguments.columns.begin(), arguments.columns.end());
    keys_.push_back(groups_.vector());
    const size_t known = seen_.size();
    TRY_ASSIGN(const Selection pairs, seen_.intern(keys_, arguments.rows));
    for (uint32_t row = 0; row < pairs.size(); ++row) {
      if (pairs[row] != known + rows_.size()) continue;
      rows_.push_reserved(row);
      ids_.push_reserved(groups[row]);
    }
    groups = ids_;
    TRY_ASSIGN(arguments, pick_rows(arguments, rows_, picked_));
    return {};
  }

 private:
  static std::vector<Type> with_group(std::vector<Type> types) {
    types.emplace_back(TypeId::kInt64);
    return types;
  }

  Column groups_;
  Buffer<uint32_t> rows_;
  Buffer<uint32_t> ids_;
  std::vector<Vector> keys_;
  Chunk picked_;
  KeyTable seen_;
};

class Group final : public Operator {
 public:
  Group(Runtime& runtime, GroupStep step) : runtime_(runtime), step_(std::move(step)), ids_(runtime.memory) {
    for (const StatefulExpression& call : step_.aggregates) {
      calls_.push_back({call, record_bytes_, Evaluator(runtime, call.inputs),
                        Column(runtime.memory, call.function.result), nullptr});
      record_bytes_ += call.function.aggregate->state_bytes();
    }
  }

  Result<Batch> push(const Batch& input) override {
    KeyedStates& groups = states();
    TRY_ASSIGN(const Selection ids, groups.intern(input));
    char** records = nullptr;
    for (Running& call : calls_) {
      TRY_ASSIGN(Batch arguments, call.inputs.evaluate(input));
      Selection targets = ids;
      if (call.sightings) TRY(call.sightings->narrow(arguments, targets));
      if (records == nullptr || call.sightings) {
        TRY_ASSIGN(records, groups.records(targets));
      }
      TRY(located(
          call.aggregate().add({records, call.offset, arguments.rows, groups.pool()}, arguments.columns),
          call.bound.span));
      if (call.sightings) records = nullptr;
    }
    return Batch{};
  }

  Result<Batch> drain() override {
    KeyedStates& groups = states();
    // Without keys there is one group, even of no rows.
    if (step_.keys.empty()) TRY(groups.intern({{}, 1}));
    const size_t rows = std::min(kBatchRows, groups.keys().size() - given_);
    if (rows == 0) return Batch{};
    TRY_ALLOC(ids_.resize(rows));
    std::iota(ids_.begin(), ids_.end(), static_cast<uint32_t>(given_));
    TRY_ASSIGN(char** records, groups.records(ids_));
    const Batch keys = groups.keys().keys(given_, rows);
    output_.assign(keys.columns.begin(), keys.columns.end());
    for (Running& call : calls_) {
      call.results.clear();
      TRY(located(call.aggregate().finish({records, call.offset, rows, groups.pool()}, call.results),
                  call.bound.span));
      output_.push_back(call.results.vector());
    }
    given_ += rows;
    return Batch{output_, rows};
  }

  void close() override {
    states_.reset();
    for (Running& call : calls_) call.sightings.reset();
  }

 private:
  struct Running {
    const StatefulExpression& bound;
    size_t offset;
    Evaluator inputs;
    Column results;
    std::unique_ptr<FirstSightings> sightings;

    const Aggregate& aggregate() const { return *bound.function.aggregate; }
  };

  KeyedStates& states() {
    if (states_) return *states_;
    given_ = 0;
    for (Running& call : calls_) {
      if (call.bound.distinct)
        call.sightings = std::make_unique<FirstSightings>(runtime_.memory, types_of(call.bound.inputs));
    }
    return states_.emplace(runtime_, step_.keys, record_bytes_);
  }

  Runtime& runtime_;
  GroupStep step_;
  size_t record_bytes_ = 0;
  std::vector<Running> calls_;
  std::optional<KeyedStates> states_;
  size_t given_ = 0;
  Buffer<uint32_t> ids_;
  std::vector<Vector> output_;
};

}  // namespace

OperatorPtr make_group(Runtime& runtime, const Plan& plan) {
  return std::make_unique<Group>(runtime, *plan.as<GroupStep>());
}

}  // namespace freshet
