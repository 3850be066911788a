#include "db/housekeeper.h"

#include "db/database.h"
#include "db/tables/partition_ttl.h"
#include "db/tables/row_ttl.h"
#include "storage/directory.h"
#include "view/live_definition.h"

namespace freshet {
namespace {

// Fewer wait for a checkpoint that is due anyway.
constexpr uint64_t kNotableFreedRows = 1024;
constexpr uint64_t kMostUnsavedSeedRows = 8 * Housekeeper::kSeedSliceRows;
// A flush makes a checkpoint once the log is this long, and twice what the last checkpoint wrote.
constexpr uint64_t kLeastFlushedLogBytes = uint64_t{256} << 10;
// One stores what views have done, the next finds files mostly dead, and the last empties those. One
// more may fail for want of the reserve.
constexpr int kMostCheckpointsInARow = 4;
constexpr uint64_t kShortestSliceRows = 2 * kBatchRows;
constexpr uint64_t kQuietRowsPerSliceRow = 4;
// Encoding so much takes a few milliseconds.
constexpr size_t kBytesWrittenAhead = size_t{512} << 10;
// So that it catches up before the log has grown by an eighth, however large the commits are.
constexpr uint64_t kWrittenAheadPerLoggedByte = 6;
// Enough for all that may be unwritten. A writer that outpaces it must not put a checkpoint off for ever.
constexpr int kMostSlicesWrittenAhead = 64;
// Rows pass a retention all the time, so no tick is asked for until the oldest is this much overdue.
constexpr int64_t kRetentionSlack = kMicrosPerSecond;

int64_t flush_due(const View& view) {
  const ViewReport& report = view.report();
  if (!view.definition().live || report.commits_flushed == report.commits_seen) return Housekeeper::kNever;
  return report.flushed_at +
         std::min(micros_of(view.definition().live->flush_every), kMaxTimestamp - report.flushed_at);
}

bool is_flush_due(const View& view, int64_t now) {
  // A clock that was put back must not put the flush off.
  const int64_t due = flush_due(view);
  return due != Housekeeper::kNever && (due <= now || now < view.report().flushed_at);
}

}  // namespace

Result<int64_t> Housekeeper::tick(uint64_t budget_rows) {
  const int64_t start = database_.now();
  for (uint64_t left = budget_rows == 0 ? UINT64_MAX : budget_rows;;) {
    database_.give_way();
    const Database::Lock lock = database_.lock_for_writing();
    const uint64_t slice = std::min(left, start_slice());
    left -= slice;
    TRY(run_slice(slice));
    if (left == 0 || !has_long_work(start)) return next_due(database_.now());
  }
}

int64_t Housekeeper::tick_unattended() {
  database_.give_way();
  const Database::Lock lock = database_.lock_for_writing();
  const Status status = run_slice(start_slice());
  report(status);
  return status ? next_due(database_.now()) : kNever;
}

void Housekeeper::finish_due_work() {
  const int64_t start = database_.now();
  Status status;
  do {
    status = run_slice(start_slice());
  } while (status && has_long_work(start));
  report(status);
}

void Housekeeper::after_write() {
  if (database_.is_recovering()) return;
  report(database_.topics().pump());
  if (!database_.catalog().expiring().empty()) report(expire_rows());
  if (!database_.views().timed().empty() || !database_.views().queries().empty())
    report(tick_views(database_.now(), kRetentionSlack));
  Directory* directory = database_.directory();
  if (directory == nullptr) return;
  directory->shorten_old_log();
  if (directory->log().size() >= retry_at_log_bytes_) report(checkpoint_gently());
  directory->keep_reserve();
}

void Housekeeper::after_recovery() {
  report(database_.topics().pump());
  for (View* view : database_.views().timed()) {
    if (view->next_expiry() == kMinTimestamp)
      report(database_.tick_view(*view, Database::Tick::kRetention, database_.now()));
  }
}

void Housekeeper::before_close() {
  Directory* directory = database_.directory();
  if (directory == nullptr || !directory->is_open()) return;
  wants_checkpoint_ = wants_checkpoint_ || directory->has_commits() || seeded_rows_ != 0;
  if (!checkpoint_if_due()) directory->seal_log();
  directory->remove_old_log();
  std::ignore = directory->remove_unused();
}

Status Housekeeper::spread_checkpoint(const std::function<Status()>& checkpoint) {
  Directory* directory = database_.directory();
  for (bool goes_on = directory != nullptr; goes_on; database_.give_way()) {
    const Database::Lock lock = database_.lock_for_writing();
    goes_on = write_ahead(kBytesWrittenAhead);
  }
  TRY(checkpoint());
  for (bool goes_on = directory != nullptr; goes_on; database_.give_way()) {
    const Database::Lock lock = database_.lock_for_writing();
    directory->shorten_old_log();
    goes_on = directory->has_old_log();
  }
  return {};
}

uint64_t Housekeeper::start_slice() {
  const bool is_quiet = std::exchange(commit_at_slice_, database_.last_commit()) == database_.last_commit();
  quiet_rows_ = is_quiet ? quiet_rows_ + slice_rows_ : 0;
  slice_rows_ = std::clamp(quiet_rows_ / kQuietRowsPerSliceRow, kShortestSliceRows, kSeedSliceRows);
  return slice_rows_;
}

void Housekeeper::note_freed(uint64_t rows) {
  freed_rows_ += rows;
  if (rows != 0) retry_at_log_bytes_ = 0;
}

void Housekeeper::after_checkpoint() {
  freed_rows_ = 0;
  seeded_rows_ = 0;
  retry_at_log_bytes_ = 0;
  slices_written_ahead_ = 0;
  wants_checkpoint_ = database_.store().files()->worth_compacting();
  const int64_t now = database_.now();
  const Database::Lock lock = database_.lock_for_publishing();
  for (const auto& view : database_.views().listed()) view->mark_flushed(now);
}

void Housekeeper::report(const Status& status) {
  if (!status) database_.notify({}, concat("background work failed: ", status.error().message()));
}

void Housekeeper::seed(uint64_t rows) {
  const ViewSet& views = database_.views();
  std::vector<View*> seeding;
  std::ranges::copy_if(views.all(), std::back_inserter(seeding), &View::is_seeding);
  const Views team = leading_team(database_.store(), seeding, views.all());
  database_.conclude(team, seed_together(database_.store(), team, rows));
  for (const View* view : team) {
    // A new version is not stored until it is swapped in.
    if (views.of(view->output()) == nullptr) continue;
    seeded_rows_ += rows;
    wants_checkpoint_ = wants_checkpoint_ || !view->is_seeding();
  }
}

Status Housekeeper::run_slice(uint64_t seed_rows) {
  Directory* directory = database_.directory();
  if (directory != nullptr) TRY(directory->usable());
  has_ticked_ = true;
  // Seeding would add to what is being written ahead, and to the length of the slice that ends that.
  const bool seeds = database_.views().seeding() != nullptr && slices_written_ahead_ == 0;
  if (seeds) seed(seed_rows);
  database_.settle_replacement();
  const int64_t now = database_.now();
  Status expired = expire_rows();
  if (expired) expired = tick_views(now, 0);
  if (expired) expired = database_.topics().pump();
  if (Status stepped = database_.scheduler().step(now); expired) expired = std::move(stepped);
  if (directory == nullptr) return expired;
  if (directory->sync_due(now) <= now) TRY(directory->sync(now));
  directory->shorten_old_log();
  const auto is_due = [now](const auto& view) { return is_flush_due(*view, now); };
  if ((is_checkpoint_due() || std::ranges::any_of(database_.views().listed(), is_due)) &&
      write_ahead(kBytesWrittenAhead))
    return expired;
  if (seeds && is_checkpoint_due()) {
    slices_written_ahead_ = 1;
    return expired;
  }
  slices_written_ahead_ = 0;
  const Status flushed = flush_views(now);
  TRY(checkpoint_if_due());
  TRY(directory->remove_unused());
  return expired ? flushed : expired;
}

int64_t Housekeeper::next_due(int64_t now) {
  const Directory* directory = database_.directory();

  if (has_long_work(now)) return now;
  int64_t due = database_.scheduler().next_due();
  if (directory != nullptr) {
    due = std::min(due, directory->sync_due(now));
    for (const auto& view : database_.views().listed()) due = std::min(due, flush_due(*view));
  }
  for (const View* view : database_.views().timed()) {
    due = std::min({due, view->next_move(std::nullopt),
                    std::min(view->next_expiry(), kNever - kRetentionSlack) + kRetentionSlack});
  }
  for (const auto& view : database_.views().queries()) due = std::min(due, view->next_move(std::nullopt));
  for (const auto& [name, table] : database_.catalog().expiring())
    due = std::min(
        due, (table->has_row_ttl() ? next_overdue(*table, now) : next_expiry(*table, now)).value_or(kNever));
  return due;
}

bool Housekeeper::has_long_work(int64_t time) const {
  const Directory* directory = database_.directory();
  return database_.views().seeding() != nullptr || database_.views().replacement() != nullptr ||
         database_.scheduler().next_due() <= time || slices_written_ahead_ != 0 ||
         (directory != nullptr && directory->has_old_log());
}

Status Housekeeper::expire_rows() {
  const int64_t now = database_.now();
  for (const auto& [name, table] : database_.catalog().expiring()) {
    if (table->staged) continue;
    TRY_ASSIGN(const std::optional<TimeRange> expired,
               table->has_row_ttl() ? overdue_rows(*table, now) : rows_past_ttl(*table, now));
    // A view would have to finish seeding first.
    if (!expired || database_.views().is_being_seeded_from(*table)) continue;
    TRY(database_.expire(*table, {&*expired, 1}, now));
  }
  return {};
}

Status Housekeeper::tick_views(int64_t now, int64_t slack) {
  for (View* view : database_.views().timed()) {
    if (view->next_move(now) == now) TRY(database_.tick_view(*view, Database::Tick::kClock, now));
    if (view->next_expiry() <= now - slack && !database_.views().is_being_seeded_from(view->output()))
      TRY(database_.tick_view(*view, Database::Tick::kRetention, now));
  }
  // These are not stored, so their moves are not logged and are no commits.
  for (const auto& view : database_.views().queries()) {
    if (view->next_move(now) == now)
      database_.drive(*view, [&](Wave& wave) { return view->move_clock(now, wave); });
  }
  return {};
}

Status Housekeeper::flush_views(int64_t now) {
  Directory& directory = *database_.directory();
  for (const auto& view : database_.views().listed()) {
    if (!is_flush_due(*view, now)) continue;
    TRY(directory.sync(now));
    const RowSet& rows = view->output().rows;
    if (rows.rows() != 0) {
      const TimeScale scale = rows.shape().scale();
      const int64_t newest = scale.micros_at(rows.newest_time());
      TRY(rows.flush(scale.tick_from(
          newest - std::min(micros_of(view->definition().live->in_memory), newest - kMinTimestamp))));
    }
    wants_checkpoint_ =
        wants_checkpoint_ ||
        directory.log().size() >= std::max(kLeastFlushedLogBytes, 2 * directory.last_checkpoint_bytes());
    const Database::Lock lock = database_.lock_for_publishing();
    view->mark_flushed(now);
  }
  return {};
}

bool Housekeeper::is_checkpoint_due() const {
  if (database_.catalog().splitter) return false;
  const Directory& directory = *database_.directory();
  return wants_checkpoint_ || freed_rows_ >= kNotableFreedRows || seeded_rows_ >= kMostUnsavedSeedRows ||
         (directory.has_commits() &&
          std::max(directory.log().size(), directory.bytes_since_checkpoint() / 4) >=
              directory.durability().checkpoint_bytes);
}

// False if too little was left to be worth a slice of its own.
bool Housekeeper::write_ahead(size_t bytes) {
  ColumnStore& store = database_.store();
  const size_t before = store.unwritten_bytes();
  if (slices_written_ahead_ == kMostSlicesWrittenAhead || !database_.directory()->usable() ||
      before <= kBytesWrittenAhead / 8)
    return false;
  store.write_oldest(bytes);
  // Once it has caught up, the next slice finds only what has come since.
  slices_written_ahead_ = before <= bytes ? kMostSlicesWrittenAhead : slices_written_ahead_ + 1;
  return store.unwritten_bytes() < before;
}

// Spreads a checkpoint that the log has made due over the next commits, unless those are large.
Status Housekeeper::checkpoint_gently() {
  Directory& directory = *database_.directory();
  const uint64_t usual = directory.durability().checkpoint_bytes;
  const uint64_t size = directory.log().size();
  const uint64_t logged = size - std::min(size, std::exchange(log_bytes_at_write_, size));
  // A tick that has begun to write ahead will go on.
  const bool is_urgent =
      (wants_checkpoint_ && slices_written_ahead_ == 0) || freed_rows_ >= kNotableFreedRows;
  if (!is_urgent && size < usual + (usual / 8) && is_checkpoint_due() &&
      write_ahead(std::max(kBytesWrittenAhead, static_cast<size_t>(kWrittenAheadPerLoggedByte * logged))))
    return {};
  Status status = checkpoint_if_due();
  if (is_urgent) directory.remove_old_log();
  return status;
}

Status Housekeeper::checkpoint_if_due() {
  Directory& directory = *database_.directory();
  for (int i = 0; i < kMostCheckpointsInARow && is_checkpoint_due() && directory.usable(); ++i) {
    retry_at_log_bytes_ = directory.log().size() + (directory.durability().checkpoint_bytes / 8);
    Status status = database_.checkpoint_briefly();
    if (!status && (freed_rows_ < kNotableFreedRows || status.error().code() != ErrorCode::kIo ||
                    !directory.release_reserve()))
      return status;
  }
  return {};
}

}  // namespace freshet
