#include "storage/log_file.h"

#include <algorithm>
#include <utility>

namespace freshet {

bool LogFile::succeeds(const Status& status, const std::optional<Error>& cause) {
  if (!status && !has_failed_) {
    failure_ = cause.value_or(status.error());
    has_failed_ = true;
  }
  return !has_failed_;
}

bool LogFile::sync(const std::optional<Error>& cause) {
  const uint64_t written = size_;
  if (has_failed_) return false;
  has_lost_bytes_ = !succeeds(file_->sync(), cause);
  if (!has_lost_bytes_) synced_ = written;
  return !has_lost_bytes_;
}

bool LogFile::sync_through(uint64_t size) {
  if (synced_ >= size) return true;
  const std::scoped_lock lock(mutex_);
  return synced_ >= size || sync(std::nullopt);
}

// The sync keeps a crash from bringing back a record whose commit was reported as failed.
bool LogFile::cut(uint64_t size, const std::optional<Error>& cause) {
  const std::scoped_lock lock(mutex_);
  if (!succeeds(file_->truncate(size), cause)) return false;
  size_ = size;
  synced_ = std::min<uint64_t>(synced_, size);
  return sync(cause);
}

void LogFile::drop_unsynced() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(has_lost_bytes_, false) && file_->truncate(synced_)) size_ = synced_.load();
}

void LogFile::retire() {
  const std::scoped_lock lock(mutex_);
  synced_ = UINT64_MAX;
  file_.reset();
}

}  // namespace freshet
