#include "storage/column_store.h"

#include <shared_mutex>

namespace freshet {
namespace {

// Also without a limit, so that a database with files never holds all of its data.
constexpr size_t kMostUnwrittenBytes = size_t{16} << 20;
constexpr size_t kMostCachedBytes = size_t{128} << 20;
// Several writers must all stop for a spill, so they let this many times as much pile up first.
constexpr size_t kWritersBacklog = 4;

}  // namespace

StoredColumn::~StoredColumn() {
  const auto lock = store_.lock();
  leave();
  if (store_.writing_ == this) store_.writing_ = nullptr;
}

void StoredColumn::join(List& list) {
  leave();
  list_ = &list;
  listed_bytes_ = values_->bytes() + sizeof(Column);
  list.bytes += listed_bytes_;
  previous_ = std::exchange(list.last, this);
  (previous_ != nullptr ? previous_->next_ : list.first) = this;
}

void StoredColumn::leave() {
  if (list_ == nullptr) return;
  (previous_ != nullptr ? previous_->next_ : list_->first) = next_;
  (next_ != nullptr ? next_->previous_ : list_->last) = previous_;
  list_->bytes -= listed_bytes_;
  list_ = nullptr;
  previous_ = next_ = nullptr;
}

Result<Ref<Column>> StoredColumn::pin() {
  auto lock = store_.lock();
  if (values_) {
    if (list_ == &store_.cached_) join(store_.cached_);
    return values_;
  }
  const Block block = block_;
  const uint32_t rows = rows_;
  lock.unlock();

  Buffer<char> bytes(store_.memory());
  TRY(block.read(bytes));
  auto values = Ref<Column>::make(store_.memory(), store_.memory(), type_);
  TRY_ALLOC(values);
  std::string_view rest(bytes.data(), bytes.size());
  Status decoded = decode_stored(rest, rows, *values);
  if (!decoded)
    return decoded.error().code() == ErrorCode::kCorrupt ? block.damaged() : std::move(decoded.error());

  lock.lock();
  if (!values_) {
    values_ = values;
    store_.cache(*this);
  }
  return values;
}

bool StoredColumn::may_match(std::string_view op, const Value& value) const {
  const auto lock = store_.lock();
  return !block_.file || freshet::may_match(range_, op, value);
}

size_t StoredColumn::resident_bytes() const {
  const auto lock = store_.lock();
  return values_ ? values_->bytes() : 0;
}

void StoredColumn::note_growth() {
  if (!store_.files_ || listed_bytes_ == values_->bytes() + sizeof(Column)) return;
  const auto lock = store_.lock();
  join(store_.tails_);
}

void StoredColumn::hold() {
  held_ = true;
  const auto lock = store_.lock();
  held_from_ = list_;
  leave();
}

void StoredColumn::rejoin() {
  held_ = false;
  if (held_from_ == nullptr) return;
  const auto lock = store_.lock();
  join(*held_from_);
}

void StoredColumn::seal() {
  if (!store_.files_ || block_.file) return;
  const auto lock = store_.lock();
  join(store_.unwritten_);
}

Status StoredColumn::persist() {
  if (block_.is_settled()) return {};
  TRY_ASSIGN(const Ref<Column> values, pin());
  {
    const auto lock = store_.lock();
    store_.writing_ = this;
  }
  return store_.write(values);
}

void StoredColumn::evict() {
  if (!block_.file) return;
  const auto lock = store_.lock();
  leave();
  values_ = {};
}

// A spill takes any writer's columns, and so must wait until each is between edits.
struct ColumnStore::Writers {
  // Each shares it while it runs, except in spill().
  std::shared_mutex editing;
};

ColumnStore::ColumnStore(Memory& memory, FileSystem* files, Executor* executor)
    : memory_(memory),
      executor_(executor),
      most_unwritten_bytes_(std::min(memory.limit() / 8, kMostUnwrittenBytes)),
      most_cached_bytes_(memory.limit() == Memory::kUnlimited ? kMostCachedBytes : memory.limit() / 4) {
  if (files == nullptr) return;
  files_.emplace(*files);
  memory.set_reclaimer(this);
}

bool ColumnStore::reclaim() {
  const Lock held = lock();
  return drop_oldest();
}

bool ColumnStore::drop_oldest() {  // NOLINT(readability-make-member-function-const): changes the list
  StoredColumn* oldest = cached_.first;
  if (oldest == nullptr) return false;
  oldest->leave();
  oldest->values_ = {};
  return true;
}

void ColumnStore::cache(StoredColumn& column) {
  column.join(cached_);
  while (cached_.bytes > most_cached_bytes_) drop_oldest();
}

void ColumnStore::run_writers(size_t count, const Executor::Task& task) {
  Writers writers;
  writers_ = &writers;
  executor_->run(count, [&](size_t index) {
    const std::shared_lock editing(writers.editing);
    task(index);
  });
  writers_ = nullptr;
  spill();
}

void ColumnStore::spill_among_writers() {
  if (const Lock held = lock(); unwritten_.bytes <= kWritersBacklog * most_unwritten_bytes_) return;
  writers_->editing.unlock_shared();
  {
    const std::scoped_lock alone(writers_->editing);
    spill_alone();
  }
  writers_->editing.lock_shared();
}

void ColumnStore::spill(StoredColumn::List& list, size_t most_bytes) {
  while (true) {
    Lock held = lock();
    if (list.bytes <= most_bytes) return;
    writing_ = list.first;
    writing_->pushed_out_ = &list == &tails_;
    const Ref<Column> values = writing_->values_;
    held.unlock();
    if (!write(values)) return;
  }
}

size_t ColumnStore::unwritten_bytes() {
  const Lock held = lock();
  return unwritten_.bytes;
}

void ColumnStore::write_oldest(size_t bytes) {
  const size_t all = unwritten_bytes();
  spill(unwritten_, all - std::min(all, bytes));
}

// Writes the values of `writing_`.
Status ColumnStore::write(const Ref<Column>& values) {
  Buffer<char> bytes(memory_);
  TRY(encode_column(values->vector(), values->size(), Effort::kSmall, bytes));
  TRY_ASSIGN(Block block, files_->write({bytes.data(), bytes.size()}));
  const ValueRange range = range_of(values->vector(), values->size());
  const Lock held = lock();
  if (StoredColumn* column = std::exchange(writing_, nullptr)) {
    column->block_ = std::move(block);
    column->range_ = range;
    column->rows_ = static_cast<uint32_t>(values->size());
    if (column->values_) cache(*column);
  }
  return {};
}

}  // namespace freshet
