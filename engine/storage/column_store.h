// The columns of segments, each in memory, on disk or both.
#pragma once

#include <mutex>

#include "base/ref.h"
#include "host/executor.h"
#include "storage/data_files.h"
#include "storage/encoding.h"

namespace freshet {

class ColumnStore;

// Its values never change once it is shared or written. The store's lock guards where they are.
class StoredColumn {
 public:
  StoredColumn(ColumnStore& store, Ref<Column> values)
      : store_(store), type_(values->type()), values_(std::move(values)) {}
  StoredColumn(ColumnStore& store, Type type, uint32_t rows, Block block, const ValueRange& range)
      : store_(store), type_(std::move(type)), block_(std::move(block)), range_(range), rows_(rows) {}
  StoredColumn(const StoredColumn&) = delete;
  StoredColumn& operator=(const StoredColumn&) = delete;
  ~StoredColumn();

  // From any thread.

  // The values, read from disk if need be. They last as long as the reference.
  Result<Ref<Column>> pin();
  // False only if `row op value` holds for no row. It knows nothing of values that are not on disk yet.
  bool may_match(std::string_view op, const Value& value) const;
  size_t resident_bytes() const;

  // For the writer alone.

  // The values, if they may be changed: they are not on disk, and nobody has pinned them. Otherwise null.
  Column* writable() const { return !block_.file && values_.unique() ? &*values_ : nullptr; }
  // The same, once that has given them.
  Column& known_writable() const { return *values_; }
  // Keeps writable values from being written out, until release().
  void hold();
  // Null unless they are held.
  Column* held() const { return held_ ? &*values_ : nullptr; }
  void release() {
    if (held_) rejoin();
  }
  // After rows were added. If there are many such tails, the ones that grew longest ago are written out.
  void note_growth();
  bool was_pushed_out() const { return pushed_out_; }
  // Says that no rows are expected, so that it may be written out when memory is short.
  void seal();
  // Gives it a block that a checkpoint can point at.
  Status persist();
  // Drops the values from memory, if they are on disk.
  void evict();
  // Whether this is the first call for that manifest, which may list it many times.
  bool is_new_to(uint64_t manifest) { return std::exchange(last_manifest_, manifest) != manifest; }
  const Type& type() const { return type_; }
  const Block& block() const { return block_; }
  const ValueRange& range() const { return range_; }
  uint32_t written_rows() const { return rows_; }

 private:
  friend class ColumnStore;

  // Oldest first.
  struct List {
    StoredColumn* first = nullptr;
    StoredColumn* last = nullptr;
    size_t bytes = 0;
  };

  void join(List& list);
  void leave();
  void rejoin();

  ColumnStore& store_;
  Type type_;
  Ref<Column> values_;
  Block block_;
  ValueRange range_;
  uint64_t last_manifest_ = 0;
  uint32_t rows_ = 0;
  bool pushed_out_ = false;
  bool held_ = false;
  List* held_from_ = nullptr;
  size_t listed_bytes_ = 0;
  List* list_ = nullptr;
  StoredColumn* previous_ = nullptr;
  StoredColumn* next_ = nullptr;
};

// Keeps the columns of a database with files within a share of its memory: it writes out the oldest new
// ones, and drops the least recently read of those that are on disk. Without files it does nothing.
class ColumnStore final : private Reclaimer {
 public:
  ColumnStore(Memory& memory, FileSystem* files, Executor* executor = nullptr);
  ColumnStore(const ColumnStore&) = delete;
  ColumnStore& operator=(const ColumnStore&) = delete;
  ~ColumnStore() override { memory_.set_reclaimer(nullptr); }

  Memory& memory() const { return memory_; }
  // Null without files.
  DataFiles* files() { return files_ ? &*files_ : nullptr; }
  // The threads that may help with its rows. Null unless the host lends some.
  Executor* executor() const { return kHasThreads ? executor_ : nullptr; }
  size_t most_cached_bytes() const { return most_cached_bytes_; }

  // Null if there is no memory, or `values` is null.
  Ref<StoredColumn> keep(Ref<Column> values) {
    return values ? Ref<StoredColumn>::make(memory_, *this, std::move(values)) : Ref<StoredColumn>();
  }

  // For the writer, between edits. What cannot be written stays in memory.
  void spill() {
    if (!files_) return;
    kHasThreads&& writers_ != nullptr ? spill_among_writers() : spill_alone();
  }

  // For the writer: runs tasks on the executor, each of which may do what the writer does to rows of its own.
  void run_writers(size_t count, const Executor::Task& task);
  // Keeps those tasks from making key filters at the same time. Outside them it locks nothing.
  std::unique_lock<std::mutex> lock_key_filters() {
    return kHasThreads && writers_ != nullptr ? Lock(filters_mutex_) : Lock();
  }

  // Of the new columns that no longer grow.
  size_t unwritten_bytes();
  // For the writer: writes out about so many bytes of the oldest of those.
  void write_oldest(size_t bytes);
  // For the writer: a number that no manifest has had since it was opened.
  uint64_t number_manifest() { return ++manifests_; }

 private:
  friend class StoredColumn;
  using Lock = std::unique_lock<std::mutex>;
  struct Writers;

  Lock lock() { return files_ ? Lock(mutex_) : Lock(); }
  bool reclaim() override;
  void spill_alone() {
    spill(unwritten_, most_unwritten_bytes_);
    spill(tails_, memory_.limit() / 4);
  }
  void spill_among_writers();
  void spill(StoredColumn::List& list, size_t most_bytes);
  Status write(const Ref<Column>& values);
  void cache(StoredColumn& column);
  bool drop_oldest();

  Memory& memory_;
  std::optional<DataFiles> files_;
  Executor* executor_;
  // Set during run_writers().
  Writers* writers_ = nullptr;
  std::mutex filters_mutex_;
  uint64_t manifests_ = 0;
  size_t most_unwritten_bytes_;
  size_t most_cached_bytes_;
  // Nothing is allocated under it, so reclaim() can always take it.
  std::mutex mutex_;
  StoredColumn::List unwritten_;
  StoredColumn::List tails_;
  StoredColumn::List cached_;
  // The column being written; null if its last owner has dropped it meanwhile.
  StoredColumn* writing_ = nullptr;
};

}  // namespace freshet
