#include "exec/scan_lanes.h"

#include "exec/group_table.h"
#include "plan/isolation.h"
#include "storage/scanner.h"

namespace freshet {
namespace {

// Fewer rows take about as long as waking a thread does.
constexpr uint64_t kLeastLentRows = 4 * kBatchRows;
// The pipeline starts with these, which are all that most queries with a LIMIT need.
constexpr size_t kFirstOwnPieces = 2;
constexpr size_t kPiecesPerThread = 8;
// Groups that are spilled come out in another order. Merged, the lanes' groups take at most twice what they
// do apart, and so within this share of the memory limit one thread would not have spilled them.
constexpr size_t kLanesShareOfLimit = 16;

class Lane {
 public:
  Lane(const Runtime& pipeline, std::span<const Plan> steps)
      : account_(pipeline.memory, Memory::kUnlimited), runtime_(account_) {
    runtime_.environment = pipeline.environment;
    runtime_.parameters = pipeline.parameters;
    for (const Plan& step : steps) operators_.push_back(make_operator(runtime_, step));
  }

  // For a lane that gives batches: output() is null after a failure.
  void pass(const Scanner& scanner, const Scanner::Piece& piece) { output_ = read(scanner, piece); }
  const Batch* output() const { return output_ ? &*output_ : nullptr; }

  // For one that groups them: false after a failure, or once it holds more than `most_bytes`.
  void start_groups(const GroupStep& step) { groups_.emplace(runtime_, step); }
  bool group(const Scanner& scanner, const Scanner::Piece& piece, size_t most_bytes) {
    const Result<Batch> rows = read(scanner, piece);
    return rows && (rows->rows == 0 || groups_->add(*rows)) && account_.used() <= most_bytes;
  }
  GroupTable& groups() { return *groups_; }

  // Moves the count of what it has read.
  void report_to(Meter& meter) {
    meter.read_rows += std::exchange(runtime_.meter.read_rows, 0);
    meter.read_bytes += std::exchange(runtime_.meter.read_bytes, 0);
  }

  // Keeps only the account, to which groups that were handed on are still charged.
  void retire() {
    groups_.reset();
    operators_.clear();
    reader_.release();
  }

 private:
  Result<Batch> read(const Scanner& scanner, const Scanner::Piece& piece) {
    TRY_ASSIGN(Batch batch, scanner.read(piece, reader_));
    runtime_.meter.count(batch);
    for (size_t i = 0; i < operators_.size() && batch.rows != 0; ++i) {
      TRY_ASSIGN(batch, operators_[i]->push(batch));
    }
    return batch;
  }

  Memory account_;
  Runtime runtime_;
  SegmentReader reader_;
  std::vector<OperatorPtr> operators_;
  Result<Batch> output_;
  std::optional<GroupTable> groups_;
};

// What the lanes of a pipeline do. The steps have no inputs.
struct LaneWork {
  ScanOperator& scan;
  std::vector<Plan> steps;
  // Whether those alone are worth handing out.
  bool passes = false;
  // Null unless the lanes can group for it.
  GroupOperator* group = nullptr;
  GroupStep group_step;
};

class LentLanes final : public ScanLanes {
 public:
  LentLanes(Runtime& runtime, const ColumnStore& store, LaneWork work, const InterruptFlag& interrupt)
      : runtime_(runtime),
        executor_(*store.executor()),
        memory_limit_(store.memory().limit()),
        work_(std::move(work)),
        interrupt_(interrupt),
        pieces_(runtime.memory) {}

  size_t steps() const override { return work_.steps.size(); }

  Result<const Batch*> next(bool can_pause) override {
    if (scanner_ == nullptr) {
      TRY_ASSIGN(scanner_, work_.scan.scanner());
      own_pieces_ = work_.passes ? kFirstOwnPieces : SIZE_MAX;
      if (work_.group != nullptr && !can_pause) TRY(group_all());
    }
    if (given_ == pieces_.size() && own_pieces_ == 0) pass_some();
    if (given_ < pieces_.size()) return give();
    own_pieces_ -= own_pieces_ != 0 ? 1 : 0;
    return nullptr;
  }

  void close() override {
    scanner_ = nullptr;
    stop();
    lanes_.clear();
  }

 private:
  // Gives their rows.
  uint64_t list_pieces(size_t most) {
    given_ = 0;
    if (!scanner_->list_ahead(most, pieces_)) pieces_.clear();
    uint64_t rows = 0;
    for (const Scanner::Piece& piece : pieces_) rows += piece.rows;
    return rows;
  }

  void make_lanes(size_t count) {
    while (lanes_.size() < count) lanes_.push_back(std::make_unique<Lane>(runtime_, work_.steps));
  }

  // Leaves the rest of the scan to the pipeline.
  void stop() {
    pieces_.release();
    given_ = 0;
    own_pieces_ = SIZE_MAX;
  }

  void pass_some() {
    if (list_pieces(kPiecesPerThread * executor_.threads()) < kLeastLentRows) {
      own_pieces_ = given_ = pieces_.size();
      return;
    }
    make_lanes(pieces_.size());
    executor_.run(pieces_.size(), [this](size_t i) { lanes_[i]->pass(*scanner_, pieces_[i]); });
  }

  const Batch* give() {
    Lane& lane = *lanes_[given_];
    if (lane.output() == nullptr) {
      stop();
      return nullptr;
    }
    lane.report_to(runtime_.meter);
    scanner_->skip(pieces_[given_++]);
    return lane.output();
  }

  // All or nothing.
  Status group_all() {
    const auto parts =
        static_cast<size_t>(std::min<uint64_t>(executor_.threads(), list_pieces(SIZE_MAX) / kLeastLentRows));
    const bool is_done = parts > 1 && group_parts(parts) && merge_parts();
    if (is_done) scanner_->skip(pieces_.back());
    stop();
    if (!is_done) {
      lanes_.clear();
      return {};
    }
    for (const auto& lane : lanes_) lane->report_to(runtime_.meter);
    TRY(work_.group->absorb(lanes_[0]->groups(), interrupt_));
    lanes_[0]->retire();
    return {};
  }

  bool group_parts(size_t parts) {
    make_lanes(parts);
    const size_t most_bytes = memory_limit_ / kLanesShareOfLimit / parts;
    std::atomic<bool> has_failed = false;
    executor_.run(parts, [&](size_t part) {
      Lane& lane = *lanes_[part];
      lane.start_groups(work_.group_step);
      const size_t end = pieces_.size() * (part + 1) / parts;
      for (size_t i = pieces_.size() * part / parts; i < end && !has_failed; ++i) {
        if (interrupt_ || !lane.group(*scanner_, pieces_[i], most_bytes)) has_failed = true;
      }
    });
    return !has_failed;
  }

  // Into the first lane.
  bool merge_parts() {
    for (size_t part = 1; part < lanes_.size(); ++part) {
      if (!lanes_[0]->groups().absorb(lanes_[part]->groups(), interrupt_)) return false;
      lanes_[part]->retire();
    }
    return true;
  }

  Runtime& runtime_;
  Executor& executor_;
  size_t memory_limit_;
  LaneWork work_;
  const InterruptFlag& interrupt_;

  // Of the run under way. Null until it first reads.
  Scanner* scanner_ = nullptr;
  std::vector<std::unique_ptr<Lane>> lanes_;
  // What the lanes have read, and how much of that the pipeline has had.
  Buffer<Scanner::Piece> pieces_;
  size_t given_ = 0;
  // How many the pipeline reads before the lanes look ahead again.
  size_t own_pieces_ = 0;
};

bool computes_something(const Plan& step) {
  const auto* projection = step.as<ProjectStep>();
  return projection == nullptr || !std::ranges::all_of(projection->expressions, &Expression::is_column);
}

}  // namespace

std::unique_ptr<ScanLanes> make_scan_lanes(Runtime& runtime, const Plan& plan,
                                           std::span<const OperatorPtr> operators,
                                           const InterruptFlag& interrupt) {
  const auto step_at = [&](size_t place) -> const Plan& {
    const Plan* step = &plan;
    for (size_t above = operators.size() - 1; above > place; --above) step = step->inputs.data();
    return *step;
  };
  const auto* scan = step_at(0).as<ScanStep>();
  if (scan == nullptr || scan->lookup || scan->reverse || scan->relation->rollup) return nullptr;
  ColumnStore& store = scan->relation->rows.store();
  if (store.executor() == nullptr) return nullptr;

  LaneWork work{static_cast<ScanOperator&>(*operators[0])};
  for (size_t place = 1; place < operators.size() && work.steps.size() + 1 == place; ++place) {
    const Plan& next = step_at(place);
    const auto* group = next.as<GroupStep>();
    if (group == nullptr && next.as<FilterStep>() == nullptr && next.as<ProjectStep>() == nullptr) break;
    Plan step{next.step, {}, next.fields};
    if (!is_isolated(step)) break;
    if (group == nullptr) {
      work.steps.push_back(std::move(step));
    } else if (std::ranges::none_of(group->aggregates, &StatefulExpression::distinct)) {
      work.group = static_cast<GroupOperator*>(operators[place].get());
      work.group_step = std::move(*step.as<GroupStep>());
    }
  }
  // Under a limit, the batches that wait in the lanes could be what makes a later step fail.
  work.passes = store.memory().limit() == Memory::kUnlimited &&
                (store.files() != nullptr || std::ranges::any_of(work.steps, computes_something));
  if (!work.passes && work.group == nullptr) return nullptr;
  return std::make_unique<LentLanes>(runtime, store, std::move(work), interrupt);
}

}  // namespace freshet
