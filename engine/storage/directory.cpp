#include "storage/directory.h"

#include "storage/scratch_files.h"

namespace freshet {
namespace {

constexpr std::string_view kLogPrefix = "log-";
constexpr std::string_view kDraftSuffix = ".new";
constexpr const char* kReserveName = "reserve";
constexpr uint64_t kReserveBytes = uint64_t{1} << 20;
// A smaller database has none.
constexpr uint64_t kLeastBytesForReserve = 4 * kReserveBytes;

constexpr uint64_t kBytesFreedAtOnce = uint64_t{4} << 20;

bool is_draft(std::string_view name) {
  if (!name.ends_with(kDraftSuffix)) return false;
  name.remove_suffix(kDraftSuffix.size());
  return name == kManifestName || number_in_name(name, kLogPrefix);
}

Error must_reopen(const Error& cause) {
  return fail(ErrorCode::kIo, cause.message(), "; reopen the database to write again");
}

}  // namespace

std::string log_name(uint64_t sequence) { return numbered_name(kLogPrefix, sequence); }

Result<const stored::Manifest*> read_manifest(FileSystem& files, Buffer<char>& bytes) {
  TRY_ASSIGN(const auto file, files.open(kManifestName, OpenMode::kExisting));
  TRY_ASSIGN(const uint64_t size, file->size());
  if (size > FLATBUFFERS_MAX_BUFFER_SIZE) return inconsistent_manifest("it is too large");
  TRY_ALLOC(bytes.resize(static_cast<size_t>(size)));
  TRY(file->read(0, bytes));
  return ManifestReader::verify({bytes.data(), bytes.size()});
}

Status write_manifest(FileSystem& files, std::span<const std::string_view> parts, bool& swapping) {
  const std::string draft = concat(kManifestName, kDraftSuffix);
  {
    TRY_ASSIGN(const auto file, files.open(draft, OpenMode::kReplace));
    uint64_t size = 0;
    for (const std::string_view part : parts) TRY(file->write(std::exchange(size, size + part.size()), part));
    TRY(file->sync());
  }
  swapping = true;
  TRY(files.rename(draft, kManifestName));
  return files.sync_directory();
}

Status seal(LogWriter& log) {
  TRY(log.sync());
  TRY(log.append({}));
  return log.sync();
}

Status Directory::claim(bool create) {
  TRY(files_.lock());
  TRY_ASSIGN(const std::vector<std::string> names, files_.list());
  if (std::ranges::count(names, kManifestName) != 0) return {};
  TRY(check_unused(names));
  if (!create) return fail(ErrorCode::kNotFound, "the directory holds no database");
  TRY(LogWriter::create(files_, log_name(1), 1));
  ManifestWriter writer(store_, dictionaries_);
  bool swapping = false;
  return write_manifest(files_, writer.finish(1, 0, {}), swapping);
}

// Without a manifest there may be only what a crash left of making a database: its first log, empty.
Status Directory::check_unused(std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (name == log_name(1)) {
      TRY_ASSIGN(LogReader log, LogReader::open(files_, name, 1, store_.memory()));
      TRY_ASSIGN(const auto record, log.next());
      if (!record) continue;
    }
    if (number_in_name(name, kLogPrefix) || number_in_name(name, DataFiles::kPrefix))
      return fail(ErrorCode::kCorrupt, "the file 'manifest' is missing, though ", excerpt(name), " is there");
  }
  return {};
}

Status Directory::adopt(const stored::Manifest& manifest) {
  DataFiles& data = *store_.files();
  TRY(for_each_block(data, manifest, [](const Block& block) { DataFiles::count(block); }));
  TRY_ASSIGN(const std::vector<std::string> names, files_.list());
  if (const std::string log = log_name(manifest.log_sequence()); std::ranges::count(names, log) == 0)
    return fail(ErrorCode::kCorrupt, "the file ", excerpt(log), " is missing");
  // The last writer may have died before its manifest was durable.
  TRY(files_.sync_directory());
  for (const std::string& name : names) {
    const auto log = number_in_name(name, kLogPrefix);
    const auto number = number_in_name(name, DataFiles::kPrefix);
    if (is_draft(name) || name.starts_with(ScratchFiles::kPrefix) ||
        (log && *log != manifest.log_sequence()) || (number && !data.holds(*number)))
      TRY(files_.remove(name));
  }
  has_reserve_ = std::ranges::count(names, kReserveName) != 0;
  return data.resume();
}

Status Directory::resume_log(LogEnd end, bool has_commits, int64_t now) {
  TRY_ASSIGN(LogWriter log, LogWriter::resume(files_, log_name(end.sequence), end));
  journal_.emplace(store_.memory(), std::move(log));
  is_open_ = true;
  has_commits_ = has_commits;
  synced_at_ = now;
  return {};
}

Status Directory::usable() const {
  if (failure_) return must_reopen(*failure_);
  if (const auto& failure = store_.files()->failure()) return must_reopen(*failure);
  return log().usable();
}

Status Directory::sync(int64_t now) {
  if (!log().broken()) TRY(usable());
  synced_at_ = now;
  return journal_->log().sync();
}

int64_t Directory::sync_due(int64_t now) const {
  const bool is_timed = durability_.sync == SyncMode::kInterval || durability_.sync == SyncMode::kShared;
  if (!is_timed || log().synced_size() == log().size()) return INT64_MAX;
  // A clock that was put back must not put the sync off.
  return now < synced_at_ ? now : synced_at_ + durability_.sync_interval_micros;
}

Status Directory::checkpoint(uint64_t last_commit, const Describe& describe) {
  TRY(usable());
  remove_old_log();
  DataFiles& data = *store_.files();

  const uint64_t sequence = log().sequence() + 1;
  data.start_count();
  ManifestWriter writer(store_, dictionaries_);
  TRY_ASSIGN(const auto relations, describe(writer));
  if (!data.sync()) return usable();
  // This syncs the directory too, and so the names of new data files.
  TRY_ASSIGN(LogWriter next_log, LogWriter::create(files_, log_name(sequence), sequence));
  const auto manifest = writer.finish(sequence, last_commit, relations);
  bool swapping = false;
  if (Status written = write_manifest(files_, manifest, swapping); !written) {
    if (!swapping) return written;
    failure_ = std::move(written.error());
    return usable();
  }
  old_log_bytes_ = log().size();
  log().file()->retire();
  journal_.emplace(store_.memory(), std::move(next_log));
  has_commits_ = false;
  last_checkpoint_bytes_ = bytes_since_checkpoint() + manifest.back().size();
  data.finish_count();
  // What cannot be removed now is removed at the next opening.
  if (*old_log_bytes_ <= kBytesFreedAtOnce) remove_old_log();
  std::ignore = data.remove_unused();
  if (data.total_bytes() < kLeastBytesForReserve) release_reserve();
  may_reserve_ = true;
  written_at_checkpoint_ = data.written_bytes();
  return {};
}

void Directory::shorten_old_log() {
  const auto shorten = [this] {
    *old_log_bytes_ -= kBytesFreedAtOnce;
    const auto file = files_.open(log_name(log().sequence() - 1), OpenMode::kExisting);
    return file && (*file)->truncate(*old_log_bytes_);
  };
  if (old_log_bytes_ <= kBytesFreedAtOnce || !shorten()) remove_old_log();
}

void Directory::remove_old_log() {
  if (std::exchange(old_log_bytes_, std::nullopt))
    std::ignore = files_.remove(log_name(log().sequence() - 1));
}

void Directory::keep_reserve() {
  if (has_reserve_ || !may_reserve_ || log().size() + store_.files()->total_bytes() < kLeastBytesForReserve)
    return;
  may_reserve_ = false;
  const auto file = files_.open(kReserveName, OpenMode::kReplace);
  has_reserve_ = file.has_value();
  const std::string zeros(size_t{64} << 10, '\0');
  for (uint64_t offset = 0; file && offset < kReserveBytes && (*file)->write(offset, zeros);)
    offset += zeros.size();
}

bool Directory::release_reserve() {
  may_reserve_ = false;
  return std::exchange(has_reserve_, false) && files_.remove(kReserveName);
}

void Directory::seal_log() {
  if (has_commits_ && usable()) std::ignore = seal(journal_->log());
}

}  // namespace freshet
