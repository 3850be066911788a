#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "host/file_system.h"

namespace freshet {

// A log's file, and how much of it is durable. One thread at a time writes it, while any may sync it: those
// who come during a sync share the next.
class LogFile {
 public:
  // It is durable so far.
  LogFile(std::unique_ptr<File> file, uint64_t size) : file_(std::move(file)), size_(size), synced_(size) {}

  // Of its whole records.
  uint64_t size() const { return size_; }
  uint64_t synced_size() const { return synced_; }
  // Set for good once it cannot tell what the file holds.
  const Error* failure() const { return has_failed_ ? &*failure_ : nullptr; }
  // Makes at least so many bytes durable. False after a failure.
  bool sync_through(uint64_t size);

  // The rest is for the writer.

  Status write(uint64_t offset, std::string_view bytes) { return file_->write(offset, bytes); }
  void extend(uint64_t size) { size_ = size; }
  // Durably. False after a failure, which is then put down to `cause` if there is one.
  bool cut(uint64_t size, const std::optional<Error>& cause = std::nullopt);
  // After a failed sync, a system may go on showing bytes that it has given up writing. Reopening must not
  // build on those.
  void drop_unsynced();
  // Closes it, as a checkpoint has made all that it holds durable.
  void retire();

 private:
  bool succeeds(const Status& status, const std::optional<Error>& cause);
  bool sync(const std::optional<Error>& cause);

  std::mutex mutex_;
  std::unique_ptr<File> file_;
  std::atomic<uint64_t> size_;
  std::atomic<uint64_t> synced_;
  std::optional<Error> failure_;
  std::atomic<bool> has_failed_ = false;
  bool has_lost_bytes_ = false;
};

}  // namespace freshet
