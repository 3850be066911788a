// A log is, in little-endian words:
//   u32 n, n bytes of LogHeader (schema/log.fbs), u64 checksum of those 4 + n bytes
// and then records, without padding:
//   u32 length, u64 bytes of the file known synced, u64 checksum of the payload, u64 checksum of the header,
//   the payload.
// A record header's checksum covers the log's sequence number, the record's offset and the 20 bytes before
// it, so that a record is valid in one place only. Checksums are XXH3, 64 bits, unseeded.
#include "storage/log.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cstring>

#include "base/bytes.h"
#include "log_generated.h"
#include "storage/format_version.h"

namespace freshet {
namespace {

constexpr size_t kLogStagingBytes = size_t{32} << 10;
constexpr size_t kLogReadAheadBytes = size_t{64} << 10;
constexpr size_t kMostLogHeaderBytes = 1024;

uint64_t log_checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t log_checksum(std::span<const std::string_view> parts) {
  if (parts.size() == 1) return log_checksum(parts[0]);
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  for (const std::string_view part : parts) XXH3_64bits_update(&state, part.data(), part.size());
  return XXH3_64bits_digest(&state);
}

// Returns the end of the word.
template <class T>
char* put_log_word(char* to, T value) {
  value = flatbuffers::EndianScalar(value);
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

struct LogRecordHeader {
  static constexpr size_t kBytes = 28;

  uint32_t length = 0;
  uint64_t synced = 0;
  uint64_t payload_checksum = 0;

  // Nothing unless `bytes` is a header that was written at `place`.
  static std::optional<LogRecordHeader> decode(std::string_view bytes, LogEnd place) {
    ByteReader reader(bytes);
    const LogRecordHeader header{reader.fixed<uint32_t>(), reader.fixed<uint64_t>(),
                                 reader.fixed<uint64_t>()};
    if (header.synced == 0 || header.synced > place.offset) return std::nullopt;
    if (reader.fixed<uint64_t>() != header.checksum(place)) return std::nullopt;
    return header;
  }

  void encode(char* to, LogEnd place) const { put_log_word(put_fields(to), checksum(place)); }

  char* put_fields(char* to) const {
    return put_log_word(put_log_word(put_log_word(to, length), synced), payload_checksum);
  }

  uint64_t checksum(LogEnd place) const {
    std::array<char, 36> bytes{};
    put_fields(put_log_word(put_log_word(bytes.data(), place.sequence), place.offset));
    return log_checksum(std::string_view(bytes.data(), bytes.size()));
  }
};

std::string log_file_header(uint64_t sequence) {
  flatbuffers::FlatBufferBuilder builder;
  stored::FinishLogHeaderBuffer(builder, stored::CreateLogHeader(builder, kFormatVersion, sequence));
  std::string bytes(sizeof(uint32_t), '\0');
  put_log_word<uint32_t>(bytes.data(), builder.GetSize());
  bytes.append(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());
  std::array<char, sizeof(uint64_t)> checksum{};
  put_log_word(checksum.data(), log_checksum(bytes));
  return bytes.append(checksum.data(), checksum.size());
}

}  // namespace

LogWriter::LogWriter(std::unique_ptr<File> file, LogEnd end)
    : file_(std::make_shared<LogFile>(std::move(file), end.offset)), sequence_(end.sequence) {}

Result<LogWriter> LogWriter::create(FileSystem& files, const std::string& name, uint64_t sequence) {
  const std::string header = log_file_header(sequence);
  const std::string temporary = name + ".new";
  {
    TRY_ASSIGN(const auto draft, files.open(temporary, OpenMode::kReplace));
    TRY(draft->write(0, header));
    TRY(draft->sync());
  }
  TRY(files.rename(temporary, name));
  TRY(files.sync_directory());
  TRY_ASSIGN(auto file, files.open(name, OpenMode::kExisting));
  return LogWriter(std::move(file), {sequence, header.size()});
}

Result<LogWriter> LogWriter::resume(FileSystem& files, const std::string& name, LogEnd end) {
  TRY_ASSIGN(auto file, files.open(name, OpenMode::kExisting));
  TRY_ASSIGN(const uint64_t size, file->size());
  if (size < end.offset) return fail(ErrorCode::kCorrupt, "the log ", excerpt(name), " has shrunk");
  // Whole records may lie beyond a torn one. Were they not gone for good before the next append, another
  // crash could bring them back behind a new record of the same length.
  if (size > end.offset) TRY(file->truncate(end.offset));
  // The last writer may have died before its own syncs.
  TRY(file->sync());
  TRY(files.sync_directory());
  return LogWriter(std::move(file), end);
}

Status LogWriter::append(std::span<const std::string_view> parts) {
  TRY(usable());
  last_record_.reset();
  uint64_t length = 0;
  for (const std::string_view part : parts) length += part.size();
  if (length > kMostRecordBytes) {
    return fail(ErrorCode::kUnsupported, "a log record of ", length, " bytes is over the limit of 4 GB");
  }
  if (Status written = write_record(parts, static_cast<uint32_t>(length)); !written)
    return file_->cut(size(), written.error()) ? written : give_up();
  last_record_ = size();
  file_->extend(size() + LogRecordHeader::kBytes + length);
  return {};
}

Status LogWriter::sync() { return !broken() && file_->sync_through(size()) ? Status() : give_up(); }

Status LogWriter::take_back() {
  TRY(usable());
  if (!last_record_) return fail(ErrorCode::kMisuse, "the log has no record to take back");
  return file_->cut(*std::exchange(last_record_, std::nullopt)) ? Status() : give_up();
}

Status LogWriter::usable() const {
  if (!broken()) return {};
  return fail(ErrorCode::kIo, file_->failure()->message(), "; reopen the database to write again");
}

Status LogWriter::write_record(std::span<const std::string_view> parts, uint32_t length) {
  staging_.resize(LogRecordHeader::kBytes);
  LogRecordHeader{length, synced_size(), log_checksum(parts)}.encode(staging_.data(), {sequence_, size()});
  uint64_t at = size();
  const auto put = [&](std::string_view bytes) {
    return bytes.empty() ? Status() : file_->write(std::exchange(at, at + bytes.size()), bytes);
  };
  for (const std::string_view part : parts) {
    if (part.size() > kLogStagingBytes - staging_.size()) {
      TRY(put(staging_));
      staging_.clear();
    }
    if (part.size() > kLogStagingBytes) {
      TRY(put(part));
    } else {
      staging_.append(part);
    }
  }
  return put(staging_);
}

Status LogWriter::give_up() {
  file_->drop_unsynced();
  return usable();
}

LogReader::LogReader(std::unique_ptr<File> file, std::string name, uint64_t sequence, uint64_t size,
                     Memory& memory)
    : file_(std::move(file)), name_(std::move(name)), sequence_(sequence), size_(size), window_(memory) {}

Result<LogReader> LogReader::open(FileSystem& files, const std::string& name, uint64_t sequence,
                                  Memory& memory) {
  TRY_ASSIGN(auto file, files.open(name, OpenMode::kExisting));
  TRY_ASSIGN(const uint64_t size, file->size());
  LogReader reader(std::move(file), name, sequence, size, memory);
  TRY(reader.read_file_header());
  return reader;
}

Status LogReader::read_file_header() {
  TRY_ASSIGN(const auto start,
             bytes_at(0, static_cast<size_t>(std::min<uint64_t>(size_, kMostLogHeaderBytes))));
  ByteReader reader(start);
  const std::string_view table = reader.raw(reader.fixed<uint32_t>());
  const std::string_view covered = start.substr(0, sizeof(uint32_t) + table.size());
  if (!reader.require(reader.fixed<uint64_t>() == log_checksum(covered))) return damage();

  alignas(uint64_t) std::array<uint8_t, kMostLogHeaderBytes> aligned{};
  std::memcpy(aligned.data(), table.data(), table.size());
  flatbuffers::Verifier verifier(aligned.data(), table.size());
  if (!stored::VerifyLogHeaderBuffer(verifier)) return damage();
  const stored::LogHeader* header = stored::GetLogHeader(aligned.data());
  TRY(check_format_version(header->format_version(), name_));
  if (header->sequence() != sequence_) {
    return fail(ErrorCode::kCorrupt, "the log ", excerpt(name_), " has the sequence number ",
                header->sequence(), " instead of ", sequence_);
  }
  offset_ = covered.size() + sizeof(uint64_t);
  return {};
}

Result<std::optional<std::string_view>> LogReader::next() {
  if (size_ - offset_ < LogRecordHeader::kBytes) return std::nullopt;
  TRY_ASSIGN(const auto bytes, bytes_at(offset_, LogRecordHeader::kBytes));
  const auto header = LogRecordHeader::decode(bytes, end());
  const uint64_t start = offset_ + LogRecordHeader::kBytes;
  if (header && header->length <= size_ - start) {
    TRY_ASSIGN(const auto payload, bytes_at(start, header->length));
    if (log_checksum(payload) == header->payload_checksum) {
      offset_ = start + header->length;
      return payload;
    }
  }
  TRY(check_tail());
  return std::nullopt;
}

// Looks past the bad record for a header that was written after it had been synced.
Status LogReader::check_tail() {
  for (uint64_t at = offset_; at + LogRecordHeader::kBytes <= size_;) {
    TRY_ASSIGN(const auto bytes, bytes_at(at, LogRecordHeader::kBytes));
    const auto header = LogRecordHeader::decode(bytes, {sequence_, at});
    if (header && header->synced > offset_) return damage();
    at += header ? uint64_t{header->length} + LogRecordHeader::kBytes : 1;
  }
  return {};
}

// The range lies within the file.
Result<std::string_view> LogReader::bytes_at(uint64_t offset, size_t count) {
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    const auto wanted =
        static_cast<size_t>(std::min<uint64_t>(std::max(count, kLogReadAheadBytes), size_ - offset));
    if (wanted > window_.capacity()) window_.release();
    TRY_ALLOC(window_.resize(wanted));
    window_offset_ = offset;
    if (Status filled = file_->read(offset, window_); !filled) {
      window_.clear();
      return std::move(filled.error());
    }
  }
  return std::string_view(window_.data() + (offset - window_offset_), count);
}

Error LogReader::damage() const {
  return fail(ErrorCode::kCorrupt, "the log ", excerpt(name_), " is damaged at offset ", offset_);
}

}  // namespace freshet
