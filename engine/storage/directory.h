// A database's files as a whole: one manifest, the blocks that it points at, and the log that follows it.
#pragma once

#include "storage/durability.h"
#include "storage/journal.h"
#include "storage/manifest_rows.h"

namespace freshet {

inline constexpr const char* kManifestName = "manifest";
std::string log_name(uint64_t sequence);

// Reads and verifies the manifest, which lasts as long as `bytes`.
Result<const stored::Manifest*> read_manifest(FileSystem& files, Buffer<char>& bytes);
// Durably replaces the manifest. `swapping` is set from the moment that a failure leaves it unknown which
// of the two is there.
Status write_manifest(FileSystem& files, std::span<const std::string_view> parts, bool& swapping);

// For the writer alone.
class Directory {
 public:
  // Gives the manifest its relations.
  using Describe = std::function<Result<ManifestWriter::Relations>(ManifestWriter&)>;

  Directory(FileSystem& files, ColumnStore& store, const Durability& durability)
      : files_(files), store_(store), durability_(durability) {}

  FileSystem& files() const { return files_; }
  const Durability& durability() const { return durability_; }
  SavedDictionaries& dictionaries() { return dictionaries_; }

  // Opening takes these three steps, with the log replayed before the last.

  // Takes the lock, and makes an empty database if there is none and `create` is set.
  Status claim(bool create);
  // Opens the files that the manifest names, and removes those that a crash has left over.
  Status adopt(const stored::Manifest& manifest);
  Status resume_log(LogEnd end, bool has_commits, int64_t now);

  // False during recovery. Readers may ask too: it never changes once the database has connections.
  bool is_open() const { return is_open_; }
  // Fails once a failure has left it unknown what the files hold.
  Status usable() const;

  // `write` puts a commit in the journal. It is synced if the mode asks for that.
  template <class Write>
  Status commit(int64_t now, const Write& write) {
    TRY(usable());
    has_commits_ = true;
    TRY(write(*journal_));
    return durability_.sync == SyncMode::kFull || sync_due(now) <= now ? sync(now) : Status();
  }
  // Undoes the last commit, which took one record. A failure stops all writes.
  void take_back() { std::ignore = journal_->log().take_back(); }
  Status sync(int64_t now);
  // When the log must next be synced; INT64_MAX for never.
  int64_t sync_due(int64_t now) const;

  const LogWriter& log() const { return journal_->log(); }
  // Whether the log holds anything that the manifest does not.
  bool has_commits() const { return has_commits_; }
  // Of blocks that were written to free memory, or by flushes.
  uint64_t bytes_since_checkpoint() const { return store_.files()->written_bytes() - written_at_checkpoint_; }
  uint64_t last_checkpoint_bytes() const { return last_checkpoint_bytes_; }

  // Writes what is not on disk yet, then swaps in a new manifest and an empty log. After a failure the old
  // ones stand, or else usable() fails. A long old log is left for the two calls below.
  Status checkpoint(uint64_t last_commit, const Describe& describe);
  // Freeing a long file takes a system many milliseconds, so this frees only some of the old log.
  void shorten_old_log();
  void remove_old_log();
  bool has_old_log() const { return old_log_bytes_.has_value(); }
  // Removes the data files that were kept only for readers.
  Status remove_unused() { return usable() ? store_.files()->remove_unused() : Status(); }
  // Space that is set aside, so that what fills a disk can still be dropped. After a release, there is none
  // until a checkpoint has succeeded.
  void keep_reserve();
  bool release_reserve();
  // For a close without a checkpoint: syncs the log and marks its end, so that damage cannot pass for a torn
  // tail.
  void seal_log();

 private:
  Status check_unused(std::span<const std::string> names);

  FileSystem& files_;
  ColumnStore& store_;
  Durability durability_;
  std::optional<JournalWriter> journal_;
  SavedDictionaries dictionaries_;
  std::optional<Error> failure_;
  std::optional<uint64_t> old_log_bytes_;
  int64_t synced_at_ = 0;
  bool is_open_ = false;
  bool has_commits_ = false;
  bool has_reserve_ = false;
  bool may_reserve_ = true;
  uint64_t written_at_checkpoint_ = 0;
  uint64_t last_checkpoint_bytes_ = 0;
};

// Syncs a log, and appends the empty record that marks its end.
Status seal(LogWriter& log);

}  // namespace freshet
