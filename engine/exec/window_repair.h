// Puts windows right after rows that were late, changed or deleted.
//
// A key whose history changed is marked with the times at which it did. A repair walks back through the
// stored rows until it has enough to rebuild the key's state, and replays forwards through a spare state,
// storing the new results, until the change is out of reach. If the key's rows run out first, the spare
// state becomes the key's own; otherwise its own never saw a row that mattered. All marked keys share the
// two scans, which skip every segment that holds none of them. Where windows reach back without end, the
// replay starts from an earlier state instead, as it does where the walk back ends at rows that have expired.
#pragma once

#include "exec/segment_indexes.h"
#include "exec/window_history.h"
#include "exec/window_reach.h"
#include "storage/row_set.h"

namespace freshet {

struct RepairCounts {
  uint64_t rows_scanned = 0;
  uint64_t rows_replayed = 0;  // whose results were computed again
};

class WindowRepair {
 public:
  WindowRepair(Runtime& runtime, WindowProgram& program);

  // The stored columns that key filters cover: the keys that are plain columns.
  std::span<const size_t> key_columns() const { return key_columns_; }
  // After the program has changed its columns.
  void find_key_columns();
  RepairCounts take_counts() { return std::exchange(counts_, {}); }

  bool is_endless() const { return reach_.is_endless(); }
  WindowHistory& history() { return history_; }
  SegmentIndexes& indexes() { return indexes_; }

  bool is_needed() const { return !marked_.empty(); }
  bool is_marked(uint32_t key) const { return key < slot_of_key_.size() && slot_of_key_[key] != kNoSlot; }
  [[nodiscard]] bool mark(uint32_t key, int64_t time);

  // Repairs every marked key from `history`, and stores the results in `output`.
  Status run(const RowSet& history, RowSet& output);
  // Unless the windows are endless: keeps each marked key's state as it is before the time of its mark, which
  // is the same for all. It reads only the rows within reach of that.
  Status keep_bases(const RowSet& history);

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;
  // Changes of one key that are far apart are repaired apart, up to this many.
  static constexpr size_t kMaxSpans = 4;
  // At a time, which bounds the working memory.
  static constexpr size_t kReplayRows = 1024;

  // The walk back keeps so many of the rows that it picks, for the replay.
  static constexpr size_t kMostWalkedRows = kLargestWrite;

  // The rows of `walked_rows_` that are from one segment.
  struct WalkedSegment {
    const Segment* segment;
    size_t first;
    size_t rows;
  };

  struct MarkedKey {
    uint32_t key = 0;
    uint32_t span_count = 0;
    uint32_t current = 0;  // the first span that is not repaired yet
    bool active = false;   // in the scan under way
    uint64_t print = 0;
    std::array<TimeRange, kMaxSpans + 1> spans;
    TimeRange scan;  // where that scan may find its rows
    int64_t replay_from = 0;
    // Rows up to here are in the spare state.
    std::optional<Position> last_replayed;
    WindowReach::Walk walk;

    void add_time(int64_t time);
  };

  Status find_starts(const RowSet& history);
  Status rewind();
  // With no output, it only brings the spare states up to the marks.
  Status replay(const RowSet& history, RowSet* output);
  void unmark_all();
  Status replay_rows(const Batch& rows, const uint32_t* slots);
  bool follow(MarkedKey& marked, size_t row, int64_t time) const;
  Status finish_replay();
  TimeRange scan_range() const;
  Result<bool> may_hold_active(ColumnStore& store, const Segment& segment);
  Result<Batch> active_rows(ColumnStore& store, const Segment& segment, TimeRange range);
  bool find_in_index(ColumnStore& store, const Segment& segment, size_t first, size_t end);
  Result<Batch> screen(const Batch& rows);
  Result<Batch> keep_active(const Batch& rows);
  bool note_walked(const Segment& segment, const Batch& rows);
  Result<Batch> rows_to_replay(ColumnStore& store, const Segment& segment, TimeRange range);
  char* spare(size_t slot) { return spares_.data() + (slot * program_.state_bytes()); }

  WindowProgram& program_;
  WindowReach reach_;
  WindowHistory history_;
  std::vector<size_t> plain_keys_;  // by place in the partition
  std::vector<size_t> key_columns_;
  SegmentIndexes indexes_;
  RepairCounts counts_;

  Buffer<MarkedKey> marked_;
  Buffer<uint32_t> slot_of_key_;
  Buffer<uint32_t> active_;  // slots; some may have finished
  Buffer<char> spares_;
  Buffer<WalkedSegment> walked_;  // latest first
  Buffer<uint32_t> walked_slots_;
  Chunk walked_rows_;

  SegmentReader reader_;
  std::vector<Vector> vectors_;
  Buffer<uint32_t> selection_;
  Buffer<uint32_t> slots_;  // of the rows that active_rows() gave
  Buffer<uint64_t> prints_;
  Buffer<uint8_t> screened_;
  Buffer<char*> records_;
  Buffer<uint8_t> unwanted_;
  Chunk of_keys_;
  Chunk passed_;
  Chunk replayed_;
  Chunk results_;
};

}  // namespace freshet
