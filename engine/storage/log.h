// The log: a file of checksummed records that grows at its end. docs/file-format.md gives the layout.
#pragma once

#include <optional>

#include "base/buffer.h"
#include "storage/log_file.h"

namespace freshet {

// Where a log's whole records end.
struct LogEnd {
  uint64_t sequence = 0;
  uint64_t offset = 0;
};

// For one thread at a time. Once it cannot tell what the file holds, every call fails and says to reopen.
class LogWriter {
 public:
  static constexpr uint64_t kMostRecordBytes = UINT32_MAX;

  // Durably replaces any file of that name. The log appears with a whole header or not at all; a failure or
  // a crash may leave a file "NAME.new", which is of no use.
  static Result<LogWriter> create(FileSystem& files, const std::string& name, uint64_t sequence);
  // Drops what follows `end`, and makes both that and the records before it durable.
  static Result<LogWriter> resume(FileSystem& files, const std::string& name, LogEnd end);

  // Writes the parts as one record, which may be empty. A failure leaves the log as it was.
  Status append(std::span<const std::string_view> parts);
  // Free if nothing is new. A failure gives up the records since the last sync, and is final.
  Status sync();
  // Durably removes the record that the last append() wrote. Only one can be taken back.
  Status take_back();

  uint64_t sequence() const { return sequence_; }
  // In bytes, with the headers.
  uint64_t size() const { return file_->size(); }
  uint64_t synced_size() const { return file_->synced_size(); }
  bool broken() const { return file_->failure() != nullptr; }
  // For other threads to sync.
  const std::shared_ptr<LogFile>& file() const { return file_; }
  // Fails if it is broken.
  Status usable() const;

 private:
  LogWriter(std::unique_ptr<File> file, LogEnd end);

  Status write_record(std::span<const std::string_view> parts, uint32_t length);
  Status give_up();

  std::shared_ptr<LogFile> file_;
  uint64_t sequence_;
  std::optional<uint64_t> last_record_;
  std::string staging_;  // of bounded size; gathers small parts into one write
};

// Reads the records that the file held when it was opened, in memory for the largest one.
class LogReader {
 public:
  // kCorrupt if the header is damaged or has another sequence number; kUnsupported if its format is newer.
  static Result<LogReader> open(FileSystem& files, const std::string& name, uint64_t sequence,
                                Memory& memory);

  // The next record, valid until the next call, or nothing at the end. A bad record ends the log as a torn
  // tail, unless a later one shows that it had been synced: that is kCorrupt. So damage to the final records
  // is reported only if something, if only an empty record, was appended after their sync.
  Result<std::optional<std::string_view>> next();

  // Just after the last record given.
  LogEnd end() const { return {sequence_, offset_}; }

 private:
  LogReader(std::unique_ptr<File> file, std::string name, uint64_t sequence, uint64_t size, Memory& memory);

  Status read_file_header();
  Result<std::string_view> bytes_at(uint64_t offset, size_t count);
  Status check_tail();
  Error damage() const;

  std::unique_ptr<File> file_;
  std::string name_;
  uint64_t sequence_;
  uint64_t size_;
  uint64_t offset_ = 0;
  Buffer<char> window_;
  uint64_t window_offset_ = 0;
};

}  // namespace freshet
