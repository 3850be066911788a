// Commits as records of the log. docs/file-format.md gives the layout.
#pragma once

#include "record_generated.h"
#include "storage/change_feed.h"
#include "storage/log.h"

namespace freshet {

// One table's part in a commit of several.
struct CommitPart {
  uint64_t commit = 0;
  bool first = true;
  bool last = true;
};

// What running a statement again takes.
struct LoggedStatement {
  std::string_view sql;
  int64_t now = 0;
  uint64_t random_state = 0;
  uint8_t dialect = 0;
  // Each is empty for the admin.
  std::string_view user;
  std::string_view owner;
};

// Each call writes one commit, or a part of one, and does not sync it. After a failure the commit does not
// count.
class JournalWriter {
 public:
  JournalWriter(Memory& memory, LogWriter log) : log_(std::move(log)), body_(memory) {}

  LogWriter& log() { return log_; }
  const LogWriter& log() const { return log_; }

  using Accounts = flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<stored::Account>>>;

  Status write_statement(uint64_t commit, const LoggedStatement& statement);
  Status write_accounts(uint64_t commit,
                        const std::function<Accounts(flatbuffers::FlatBufferBuilder&)>& save);
  // `kind` is Expiry or Refresh.
  Status write_ranges(stored::RecordKind kind, uint64_t commit, std::string_view relation,
                      std::span<const TimeRange> ranges, int64_t now);
  // `kind` is Job or JobRemoval.
  Status write_job(
      stored::RecordKind kind, CommitPart part,
      const std::function<flatbuffers::Offset<stored::Job>(flatbuffers::FlatBufferBuilder&)>& save);
  // `kind` is Clock or Retention.
  Status write_view_tick(stored::RecordKind kind, uint64_t commit, std::string_view view, int64_t now);
  // With the symbols that the table's dictionaries have gained since their last commit. A delta of one
  // change takes one record.
  Status write_rows(CommitPart part, std::string_view table, const Delta& delta, const RowSet& after,
                    int64_t next_row_id);

 private:
  stored::RecordBuilder start(stored::RecordKind kind, uint64_t commit, std::string_view text);
  Status finish(stored::RecordBuilder& record, bool first, bool last);
  Status encode(const Change& change, const RowShape& shape, bool with_symbols);

  LogWriter log_;
  flatbuffers::FlatBufferBuilder builder_;
  Buffer<char> body_;
};

class JournalReader {
 public:
  JournalReader(Memory& memory, LogReader log) : log_(std::move(log)), header_bytes_(memory) {}

  const LogReader& log() const { return log_; }

  // The next record's header, or null at the end. Valid until the next call.
  Result<const stored::Record*> next();

  // Reads the rows of that record, and adds its symbols to the shape's dictionaries.
  Status decode_rows(const RowShape& shape);
  Positions removed() { return removed_shape_.positions(removed_->batch()); }
  Batch added() { return added_->batch(); }

  // For a record that passed its checksum, but makes no sense.
  Error damaged() const;

 private:
  Status decode_symbols(Dictionary& dictionary);
  Status decode(Chunk& chunk, size_t rows, const RowShape& shape);

  LogReader log_;
  Buffer<char> header_bytes_;  // a copy, which is aligned
  const stored::Record* header_ = nullptr;
  std::string_view body_;
  RowShape removed_shape_;
  std::optional<Chunk> removed_;
  std::optional<Chunk> added_;
};

// No record may add or remove more rows.
inline constexpr size_t kMostRecordRows = size_t{1} << 21;

}  // namespace freshet
