#include "view/view.h"

#include "column/compare.h"

namespace freshet {
namespace {

struct RowCursor {
  Pipeline& pipeline;
  Batch batch{};
  size_t row = 0;

  // False at the end.
  Result<bool> fill() {
    if (row < batch.rows) return true;
    TRY_ASSIGN(batch, pipeline.next());
    row = 0;
    return batch.rows != 0;
  }
};

}  // namespace

Status View::build(const InterruptFlag& interrupt) {
  if (source().dropped)
    return freshet::fail(ErrorCode::kNotFound, "base table does not exist: ", excerpt(source().name));
  auto chain = std::make_unique<WindowChain>(
      memory_, definition_.plan, definition_.start_time.value_or(INT64_MIN), *output().time_column);
  RowSet rows = output().rows.emptied();
  TRY(chain->update({}, source().rows, rows, &interrupt));
  chain_ = std::move(chain);
  cursor_.reset();
  unpublished_ = std::move(rows);
  error_.clear();
  ++version_;
  return {};
}

void View::follow(const Delta& delta, const RowSet& rows) {
  if (!chain_ || cursor_) return;
  RowSet& target = delta.change != nullptr ? output().rows : unpublished_.emplace(output().rows);
  if (const Status status = chain_->update(delta, rows, target, nullptr); !status)
    fail(status.error().message());
}

void View::pause() {
  if (chain_ && !cursor_) cursor_ = source().rows;
}

Status View::resume(const InterruptFlag& interrupt) {
  if (!chain_) return build(interrupt);
  if (!cursor_) return {};
  const Delta missed{nullptr, *std::exchange(cursor_, std::nullopt)};
  follow(missed, source().rows);
  return {};
}

void View::fail(std::string reason) {
  chain_.reset();
  cursor_.reset();
  error_ = std::move(reason);
}

void View::publish() {
  if (unpublished_) output().rows = *std::exchange(unpublished_, std::nullopt);
  report_.version = version_;
  report_.state_bytes = chain_ ? chain_->state_bytes() : 0;
  ViewStatus status = chain_ ? ViewStatus::kActive : ViewStatus::kError;
  if (cursor_) status = ViewStatus::kPaused;
  if (status == ViewStatus::kActive) {
    report_.commits_seen = source().commits;
    report_.counts = chain_->first_stage().counts();
  }
  if (status == report_.status && error_ == report_.error) return;
  report_.status = status;
  report_.error = error_;
  output().warning.clear();
  if (status == ViewStatus::kActive) return;
  output().warning =
      concat("view ", excerpt(output().name), " is not up to date: ",
             status == ViewStatus::kPaused ? "it is paused" : concat("it stopped on an error: ", error_));
}

Result<uint64_t> count_differences(Pipeline& stored, Pipeline& computed, size_t time_column) {
  RowCursor a{stored};
  RowCursor b{computed};
  for (uint64_t differences = 0;;) {
    TRY_ASSIGN(const bool has_a, a.fill());
    TRY_ASSIGN(const bool has_b, b.fill());
    if (!has_a && !has_b) return differences;
    int order = has_a ? -1 : 1;
    if (has_a && has_b)
      order = compare(a.batch.columns[time_column], a.row, b.batch.columns[time_column], b.row);
    if (order != 0 || !identical(a.batch, a.row, b.batch, b.row)) ++differences;
    if (order <= 0) ++a.row;
    if (order >= 0) ++b.row;
  }
}

}  // namespace freshet
