// GROUP BY and DISTINCT. Groups come out in the order in which they first appeared; or, if they did not all
// fit in memory, in order of their keys.
#include <numeric>

#include "exec/group_table.h"
#include "exec/scan_lanes.h"
#include "exec/spilled_runs.h"

namespace freshet {
namespace {

constexpr size_t kMostSavedBytes = size_t{256} << 10;

class Group final : public GroupOperator {
 public:
  Group(Runtime& runtime, const Plan& plan, Pipeline* saved)
      : runtime_(runtime),
        step_(*plan.as<GroupStep>()),
        saved_(saved),
        groups_(runtime, step_),
        ids_(runtime.memory) {
    // Rows that were in order of time stay so.
    if (plan.time_column) order_.push_back({*plan.time_column});
    for (size_t key = 0; key < step_.keys.size(); ++key) {
      if (key != plan.time_column) order_.push_back({key});
    }
  }

  Result<Batch> push(const Batch& input) override {
    TRY(start());
    const size_t before = runtime_.memory.used();
    TRY(groups_.add(input));
    held_bytes_ += std::max(runtime_.memory.used(), before) - before;
    if (groups_.size() > 1 && SpilledRuns::is_due(runtime_, held_bytes_)) TRY(spill());
    return Batch{};
  }

  Status absorb(GroupTable& later, const InterruptFlag& interrupt) override {
    TRY(start());
    return kHasThreads ? groups_.absorb(later, interrupt) : Status();
  }

  Result<Batch> drain() override {
    TRY(start());
    if (!std::exchange(is_draining_, true) && spilled_) TRY(spill());
    if (step_.keys.empty()) TRY(groups_.add_only_group());
    if (spilled_ && given_ == groups_.size()) TRY(merge_next_groups());
    TRY_ALLOC(ids_.resize(std::min(kBatchRows, groups_.size() - given_)));
    if (ids_.empty()) return Batch{};
    std::iota(ids_.begin(), ids_.end(), static_cast<uint32_t>(given_));
    TRY_ASSIGN(const Batch rows, step_.saves ? groups_.save(ids_, kMostSavedBytes) : groups_.finish(ids_));
    given_ += rows.rows;
    return rows;
  }

  void close() override {
    groups_.clear();
    spilled_.reset();
    unmerged_ = {};
    has_started_ = is_draining_ = false;
    given_ = held_bytes_ = 0;
  }

 private:
  Status start() {
    if (std::exchange(has_started_, true)) return {};
    while (saved_ != nullptr) {
      TRY_ASSIGN(const Batch rows, saved_->next());
      if (rows.rows == 0) break;
      TRY(groups_.add_saved(rows));
    }
    return {};
  }

  Status spill() {
    if (groups_.size() == 0) return {};
    if (!spilled_) {
      std::vector<Type> types = types_of(step_.keys);
      types.emplace_back(TypeId::kBlob);
      spilled_.emplace(runtime_, std::move(types), order_, false);
    }
    std::vector<SortColumn> columns;
    columns.reserve(order_.size());
    for (const SpilledRuns::Key& key : order_) columns.push_back({groups_.keys().columns[key.column], {}});
    Buffer<uint32_t> sorted(runtime_.memory);
    TRY_ALLOC(sort_rows(columns, groups_.size(), false, sorted));
    for (Selection rest = sorted; !rest.empty();) {
      TRY_ASSIGN(const Batch saved,
                 groups_.save(rest.first(std::min(rest.size(), kBatchRows)), kMostSavedBytes));
      TRY(spilled_->write(saved));
      rest = rest.subspan(saved.rows);
    }
    groups_.clear();
    held_bytes_ = 0;
    return spilled_->end_run();
  }

  bool has_same_keys(const Batch& a, size_t a_row, const Batch& b, size_t b_row) const {
    return std::ranges::all_of(order_, [&](const SpilledRuns::Key& key) {
      return compare_in_order(a.columns[key.column], a_row, b.columns[key.column], b_row, {}) == 0;
    });
  }

  // Takes a batch of saved groups, and then the rest of its last group.
  Status merge_next_groups() {
    groups_.clear();
    given_ = 0;
    while (true) {
      if (unmerged_.rows == 0) {
        TRY_ASSIGN(unmerged_, spilled_->next());
        if (unmerged_.rows == 0) return {};
      }
      size_t count = groups_.size() == 0 ? unmerged_.rows : 0;
      while (count < unmerged_.rows && has_same_keys(groups_.keys(), groups_.size() - 1, unmerged_, count))
        ++count;
      if (count == 0) return {};
      TRY(groups_.add_saved({unmerged_.columns, count}));
      std::vector<Vector> rest;
      unmerged_ = slice(unmerged_, count, unmerged_.rows - count, rest);
      unmerged_vectors_ = std::move(rest);
      if (unmerged_.rows != 0) return {};
    }
  }

  Runtime& runtime_;
  GroupStep step_;
  Pipeline* saved_;
  GroupTable groups_;
  bool has_started_ = false;
  bool is_draining_ = false;
  size_t given_ = 0;
  Buffer<uint32_t> ids_;

  size_t held_bytes_ = 0;
  std::vector<SpilledRuns::Key> order_;
  std::optional<SpilledRuns> spilled_;
  Batch unmerged_;
  std::vector<Vector> unmerged_vectors_;
};

}  // namespace

OperatorPtr make_group(Runtime& runtime, const Plan& plan, Pipeline* saved) {
  return std::make_unique<Group>(runtime, plan, saved);
}

}  // namespace freshet
