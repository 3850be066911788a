#include "storage/journal.h"

#include "base/bytes.h"
#include "column/dictionary.h"

namespace freshet {
namespace {

// A buffer that one large commit has grown is not kept.
constexpr size_t kMostIdleBodyBytes = size_t{1} << 20;

bool is_valid_order(const Positions& positions, TimeScale scale, int64_t next_row_id) {
  for (size_t row = 0; row < positions.rows; ++row) {
    const Position position = positions[row];
    if (position.id < 1 || position.id >= next_row_id || !scale.is_valid(position.time)) return false;
    if (row != 0 && position <= positions[row - 1]) return false;
  }
  return true;
}

}  // namespace

stored::RecordBuilder JournalWriter::start(stored::RecordKind kind, uint64_t commit, std::string_view text) {
  const auto stored_text = builder_.CreateString(text.data(), text.size());
  stored::RecordBuilder record(builder_);
  record.add_commit(commit);
  record.add_text(stored_text);
  record.add_kind(kind);
  return record;
}

Status JournalWriter::finish(stored::RecordBuilder& record, bool first, bool last) {
  record.add_first(first);
  record.add_last(last);
  stored::FinishSizePrefixedRecordBuffer(builder_, record.Finish());
  const std::array<std::string_view, 2> parts{
      {{reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()},
       {body_.data(), body_.size()}}};
  Status status = log_.append(parts);
  builder_.Clear();
  body_.clear();
  if (body_.capacity() > kMostIdleBodyBytes) body_.release();
  return status;
}

Status JournalWriter::write_statement(uint64_t commit, const LoggedStatement& statement) {
  const auto name = [&](std::string_view text) {
    return text.empty() ? 0 : builder_.CreateString(text.data(), text.size());
  };
  const auto user = name(statement.user);
  const auto owner = name(statement.owner);
  stored::RecordBuilder record = start(stored::RecordKind::Statement, commit, statement.sql);
  record.add_now(statement.now);
  record.add_random_state(statement.random_state);
  record.add_dialect(statement.dialect);
  record.add_user(user);
  record.add_owner(owner);
  return finish(record, true, true);
}

Status JournalWriter::write_accounts(uint64_t commit,
                                     const std::function<Accounts(flatbuffers::FlatBufferBuilder&)>& save) {
  const Accounts accounts = save(builder_);
  stored::RecordBuilder record = start(stored::RecordKind::Accounts, commit, "");
  record.add_accounts(accounts);
  return finish(record, true, true);
}

Status JournalWriter::write_job(
    stored::RecordKind kind, CommitPart part,
    const std::function<flatbuffers::Offset<stored::Job>(flatbuffers::FlatBufferBuilder&)>& save) {
  const auto job = save(builder_);
  stored::RecordBuilder record = start(kind, part.commit, "");
  record.add_job(job);
  return finish(record, part.first, part.last);
}

Status JournalWriter::write_ranges(stored::RecordKind kind, uint64_t commit, std::string_view relation,
                                   std::span<const TimeRange> ranges, int64_t now) {
  std::vector<stored::TimeRange> listed;
  for (const TimeRange& range : ranges) listed.emplace_back(range.first, range.last);
  const auto stored_ranges = builder_.CreateVectorOfStructs(listed);
  stored::RecordBuilder record = start(kind, commit, relation);
  record.add_now(now);
  record.add_expired(stored_ranges);
  return finish(record, true, true);
}

Status JournalWriter::write_view_tick(stored::RecordKind kind, uint64_t commit, std::string_view view,
                                      int64_t now) {
  stored::RecordBuilder record = start(kind, commit, view);
  record.add_now(now);
  return finish(record, true, true);
}

Status JournalWriter::write_rows(CommitPart part, std::string_view table, const Delta& delta,
                                 const RowSet& after, int64_t next_row_id) {
  const auto write = [&](const Change& change, bool first, bool last) -> Status {
    if (Status encoded = encode(change, after.shape(), first); !encoded) {
      body_.release();
      return encoded;
    }
    stored::RecordBuilder record = start(stored::RecordKind::Rows, part.commit, table);
    record.add_next_row_id(next_row_id);
    record.add_removed(static_cast<uint32_t>(change.removed.rows));
    record.add_added(static_cast<uint32_t>(change.added.rows));
    return finish(record, first && part.first, last && part.last);
  };
  if (delta.change != nullptr) return write(*delta.change, true, true);
  ChangeFeed feed(delta, after);
  for (bool first = true;; first = false) {
    TRY_ASSIGN(const Change* change, feed.next());
    if (change == nullptr) return write({}, first, true);
    TRY(write(*change, first, false));
  }
}

Status JournalWriter::encode(const Change& change, const RowShape& shape, bool with_symbols) {
  ByteWriter writer(body_);
  for (const Type& type : shape.types) {
    if (type.id() != TypeId::kSymbol) continue;
    const Dictionary& dictionary = type.dictionary();
    const uint32_t first = with_symbols ? dictionary.committed_size() : dictionary.size();
    writer.varint(first);
    writer.varint(dictionary.size() - first);
    for (uint32_t code = first; code < dictionary.size(); ++code) writer.text(dictionary.text(code));
  }
  TRY_ALLOC(writer.ok());
  if (const Batch& removed = change.removed; removed.rows != 0) {
    if (shape.time_column)
      TRY(encode_column(removed.columns[*shape.time_column], removed.rows, Effort::kFast, body_));
    TRY(encode_column(removed.columns[shape.id_column()], removed.rows, Effort::kFast, body_));
  }
  if (change.added.rows == 0) return {};
  for (const Vector& column : change.added.columns)
    TRY(encode_column(column, change.added.rows, Effort::kFast, body_));
  return {};
}

Result<const stored::Record*> JournalReader::next() {
  std::optional<std::string_view> record;
  do {
    TRY_ASSIGN(record, log_.next());
    if (!record) return nullptr;
  } while (record->empty());
  ByteReader reader(*record);
  reader.raw(reader.fixed<uint32_t>());
  body_ = reader.rest();
  const size_t size = record->size() - body_.size();
  if (!reader.ok() || size >= FLATBUFFERS_MAX_BUFFER_SIZE) return damaged();
  header_bytes_.clear();
  TRY_ALLOC(header_bytes_.append(record->substr(0, size)));
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(header_bytes_.data()), size);
  if (!stored::VerifySizePrefixedRecordBuffer(verifier)) return damaged();
  return header_ = stored::GetSizePrefixedRecord(header_bytes_.data());
}

Status JournalReader::decode_rows(const RowShape& shape) {
  for (const Type& type : shape.types) {
    if (type.id() == TypeId::kSymbol) TRY(decode_symbols(type.dictionary()));
  }
  removed_shape_ =
      shape.time_column ? RowShape::of({shape.scale().type()}, 0) : RowShape::of({}, std::nullopt);
  TRY(decode(removed_.emplace(header_bytes_.memory(), removed_shape_.types), header_->removed(),
             removed_shape_));
  TRY(decode(added_.emplace(header_bytes_.memory(), shape.types), header_->added(), shape));
  return body_.empty() ? Status() : damaged();
}

Status JournalReader::decode_symbols(Dictionary& dictionary) {
  ByteReader reader(body_);
  if (reader.varint() != dictionary.size()) return damaged();
  for (uint64_t left = reader.varint(); left != 0 && reader.ok(); --left) {
    const uint32_t expected = dictionary.size();
    const uint32_t code = dictionary.intern(reader.text());
    TRY_ALLOC(code != Dictionary::kNullCode);
    reader.require(code == expected);
  }
  body_ = reader.rest();
  return reader.ok() ? Status() : damaged();
}

Status JournalReader::decode(Chunk& chunk, size_t rows, const RowShape& shape) {
  if (rows == 0) return {};
  if (rows > kMostRecordRows) return damaged();
  for (size_t i = 0; i < chunk.width(); ++i) {
    Status decoded = decode_stored(body_, rows, chunk[i]);
    if (!decoded)
      return decoded.error().code() == ErrorCode::kCorrupt ? damaged() : std::move(decoded.error());
  }
  chunk.set_rows(rows);
  return is_valid_order(shape.positions(chunk.batch()), shape.scale(), header_->next_row_id()) ? Status()
                                                                                               : damaged();
}

Error JournalReader::damaged() const {
  return fail(ErrorCode::kCorrupt, "the log is damaged: the record before offset ", log_.end().offset,
              " makes no sense");
}

}  // namespace freshet
