#pragma once

#include "exec/pipeline.h"
#include "exec/state_pages.h"
#include "exec/window_repair.h"
#include "storage/change_feed.h"

namespace freshet {

struct StageCounts {
  // Rows that came after a later row of their key.
  uint64_t late = 0;
  // Rows that came after the stage was built, with a time before its start.
  uint64_t early_in_order = 0;
  uint64_t early_and_late = 0;
  // Changed rows that were left out for being below the horizon.
  uint64_t skipped = 0;
  RepairCounts repair;

  void operator+=(const StageCounts& more) {
    late += more.late;
    early_in_order += more.early_in_order;
    early_and_late += more.early_and_late;
    skipped += more.skipped;
    repair.rows_scanned += more.repair.rows_scanned;
    repair.rows_replayed += more.repair.rows_replayed;
  }
};

// Keeps streaming windows over stored rows up to date. Each output row has the position of its input row.
class WindowStage {
 public:
  WindowStage(Runtime& runtime, WindowStagePlan plan, const RowShape& input);

  RowShape output_shape() const { return program_.plan().output_shape(); }
  // Since the last call.
  StageCounts take_counts() { return std::exchange(counts_, {}); }

  // From now on, rows before the horizon are left as they are.
  void freeze_before(int64_t horizon) { program_.freeze_before(horizon); }
  // As WindowProgram::move_columns().
  void move_columns(std::vector<size_t> columns, const RowShape& input);

  Result<std::span<const Block>> save(DataFiles& files);
  // Takes the state that it had once it had seen `input`.
  Status load(std::span<const Block> pages, const RowSet& input);

  // Takes what led up to `input`, brings `output` in line, and returns what led up to that, which is valid
  // until the next call. If it fails, `output` is as it was, and the stage is of no more use.
  Result<Delta> update(const Delta& delta, const RowSet& input, RowSet& output,
                       const InterruptFlag* interrupt);

  // Takes an expiry that left `input`. It changes no output.
  Status expire(const Delta& delta, const RowSet& input, std::optional<int64_t> horizon);

 private:
  void find_repeated_columns();
  Status store(const Batch& rows, const RowSet& input, RowSet& output) const;
  Status keep_bases(const RowSet& before, int64_t horizon);
  Status keep_history(Selection keys);
  Result<Delta> follow(const Delta& delta, const RowSet& input, RowSet& output,
                       const InterruptFlag* interrupt);
  void count_left_out(const Change& change);
  size_t count_frozen(const Batch& stored) const;
  Status take_removed(const Batch& stored, RowSet& output);
  Result<Batch> take_added(const Batch& stored);
  Result<size_t> set_aside_late(const Positions& positions, Selection keys, char** records);

  WindowProgram program_;
  WindowRepair repair_;
  StatePages pages_;
  StageCounts counts_;
  size_t input_time_column_;
  // For each column of the output, the input's that it passes on as it is, if any.
  std::vector<std::optional<size_t>> repeated_;
  // The greatest time that the input has had; none while the stage is being built.
  std::optional<int64_t> newest_time_;
  Buffer<uint32_t> on_time_rows_;
  Chunk on_time_;
  Change change_;
};

}  // namespace freshet
