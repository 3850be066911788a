// Completing the rows that are written to a relation of records.
#pragma once

#include "db/session.h"
#include "format/record_codec.h"

namespace freshet {

// A record as a topic holds it.
struct RawRecord {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
};

// Between the rows of a relation of records and the bytes of its topic.
class RecordCodec {
 public:
  RecordCodec(Memory& memory, const Relation& relation);

  // Valid until the next call.
  RawRecord encode(const Batch& rows, size_t row);
  // Adds a whole row with no arrival, or nothing.
  Status decode(const RawRecord& record, int64_t time, Chunk& rows);

 private:
  const Relation& relation_;
  PartCodec key_;
  PartCodec value_;
  std::string windowed_key_;
};

// The columns of the table in which records that cannot be taken are kept.
std::vector<Field> record_error_fields();
std::shared_ptr<Relation> make_error_table(ColumnStore& store);

// Gives each row its ROWTIME and its arrival. One that has no time to give, or no key for a table, goes to
// the error table instead.
class RecordStamps {
 public:
  RecordStamps(Session& session, Runtime& runtime, const Relation& table);

  // Before each statement.
  Status begin();
  // Valid until the next call.
  Result<Batch> stamp(const Batch& given);
  Status reject(const RawRecord& record, std::optional<int64_t> offset, std::string_view reason);
  bool has_rejects() const { return rejects_.rows() != 0; }
  // In the transaction that has the other rows.
  Status store_rejects();

 private:
  Result<Vector> times_of(const Batch& given, const uint8_t* tombstones);
  std::string_view fault_of(const Batch& rows, size_t row) const;
  Result<Batch> without_faulty(const Batch& rows);

  Session& session_;
  Runtime& runtime_;
  const Relation& table_;
  const StreamInfo& info_;
  size_t time_field_;
  std::optional<Evaluator> column_time_;
  int64_t now_ = 0;
  int64_t arrival_ = 0;
  // No row may be later.
  int64_t latest_ = 0;
  Chunk tail_;
  std::vector<Vector> vectors_;
  Buffer<uint32_t> kept_;
  Chunk picked_;
  Chunk rejects_;
};

}  // namespace freshet
