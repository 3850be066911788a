#pragma once

#include <mutex>

#include "db/housekeeper.h"
#include "db/scheduler.h"
#include "db/streams/topics.h"
#include "db/system/query_log.h"
#include "db/views/subscription_feeds.h"
#include "db/writer_seat.h"
#include "function/zone_cache.h"
#include "host/host.h"
#include "storage/durability.h"
#include "storage/scratch_files.h"
#include "view/live_definition.h"
#include "view/rollup.h"
#include "view/view_set.h"

namespace freshet {

class Directory;
namespace stored {
enum class RecordKind : uint8_t;
}

struct DatabaseOptions {
  size_t memory_limit = Memory::kUnlimited;
  // Where the clock starts, if the host has none.
  int64_t manual_time = 0;
  // The rest is for a host with a directory.
  Durability durability;
  bool must_exist = false;
  PlanSplitter splitter;
};

// Of something that no statement asked for.
struct Notice {
  // Only those who see this relation are told, or if it is empty, administrators.
  std::string relation;
  std::string text;

  bool operator==(const Notice&) const = default;
};

// What a statement or a transaction has made of a table.
struct TableEdit {
  Relation* table = nullptr;
  // A small change, or else a new version of any size.
  const Change* change = nullptr;
  std::optional<RowSet> rows;
  uint64_t rows_written = 0;
  int64_t next_row_id = 0;
};

// One writer at a time holds the writing lock for a whole statement. It holds the publishing lock too while
// it changes anything that readers see, and readers hold that only to bind and to take their snapshots.
// So the catalog, the relations and the list of views may be read under either lock.
//
// A commit does all that can fail, is stored, and is then published. From there on a failure can only stop a
// view.
class Database {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // It is empty. open_database() fills it from its files.
  Database(Host host, const DatabaseOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  // Leaves its files ready to open without a replay, if it can.
  ~Database();

  Memory& memory() { return memory_; }
  // The part of that which the state of all views may take.
  Memory& view_memory() { return view_memory_; }
  ColumnStore& store() { return store_; }
  ZoneCache& zones() { return zones_; }
  // Null without threads.
  Sleeper* sleeper() const { return host_.sleeper.get(); }
  // Null if COPY may not touch files.
  UserFiles* files() const { return host_.files.get(); }
  // Null for a database in memory.
  Directory* directory() const { return directory_.get(); }
  // Null for a database in memory.
  ScratchFiles* scratch() { return scratch_ ? &*scratch_ : nullptr; }
  QueryLog& query_log() { return query_log_; }
  int64_t now() const;
  // Differs for each caller.
  uint64_t random_seed();
  // Makes an error for want of memory name the work that did not fit, as in "view 'v'".
  Error blame(Error error, std::string_view noun, std::string_view name) const;

  Lock lock_for_writing() {
    if (Lock lock = try_lock_for_writing()) return lock;
    const Lock waiting(next_writer_);
    return Lock(writing_);
  }
  // For long work, between two of its slices: lets a writer that is waiting have the lock first.
  void give_way() { const Lock waiting(next_writer_); }
  Lock try_lock_for_writing() { return {writing_, std::try_to_lock}; }
  Lock lock_for_publishing() { return Lock(publishing_); }

  // Under either lock.

  const Catalog& catalog() const { return catalog_; }
  const Accounts& accounts() const { return accounts_; }
  uint64_t last_commit() const { return last_commit_; }
  const ViewSet& views() const { return views_; }
  const Scheduler& scheduler() const { return scheduler_; }

  // Under the writing lock, and not the other.

  LiveSettings& live_settings() { return live_settings_; }
  Housekeeper& housekeeper() { return housekeeper_; }
  Scheduler& scheduler() { return scheduler_; }
  FeedSet& feeds() { return feeds_; }
  Topics& topics() { return topics_; }
  // It is shown each wave, once that is published.
  void set_observer(std::function<void(const Wave&)> observer) { observer_ = std::move(observer); }
  WriterSeat& writer_seat() { return writer_seat_; }
  bool has_writing_transaction() const { return writer_seat_.is_taken(); }
  Status set_clock(int64_t time);
  // Whether it is replaying its log, when nothing is logged and no background work is done.
  bool is_recovering() const;
  void set_last_commit(uint64_t commit) { last_commit_ = commit; }

  // For the session that is writing, or else the next.
  void notify(std::string_view relation, std::string text);
  std::vector<Notice>& notices() { return notices_; }
  // Who gets every permission on the relations that are added from now on. Empty for nobody.
  void set_next_owner(std::string_view name) { next_owner_ = name; }

  // With SyncMode::kShared, it gives up the lock, and waits for the log to be durable as far as it is now.
  Status share_sync(Lock& lock);

  // Stores all that has been committed in a manifest, so that the log can go.
  Status checkpoint() { return checkpoint({}); }
  // The same, but it leaves a long log for the housekeeper to remove by degrees.
  Status checkpoint_briefly() { return store_manifest({}, {}); }
  // Lets a view act on its own, stops it if that fails, and takes the outcome to its dependents and to
  // readers.
  using ViewAction = std::function<Status(Wave&)>;
  void drive(View& view, const ViewAction& action) { drive(view, action, false); }
  // The same for a team that has done its work, with the status of each.
  void conclude(Views team, std::span<const Status> statuses);

  // Comes before a new view starts, or a subscription: it gives a continuous aggregate rows that can be
  // followed, and takes from a table those that are past its engine's TTL.
  Status make_current(const Relation& relation, const InterruptFlag* interrupt);

  // Takes views that are still seeding, and swaps them in when they are done.
  void begin_replacement(Replacement replacement);
  // Does that if it is time, or gives them up if one has failed.
  void settle_replacement();
  // Finishes it now. Statements that change definitions come after this, so that a replay finds what they
  // found.
  void finish_replacement();

  // Each of these is a commit, or does nothing.

  // There is at least one edit, and each is of another table. One that is not listed comes alone. The jobs
  // are stored in the same commit.
  Status commit(std::span<TableEdit> edits, std::span<const Job> jobs = {});
  // Rows of a table or of a continuous aggregate go without being retracted from views. The ranges are in
  // order. `time` is the clock's.
  Status expire(Relation& table, std::span<const TimeRange> ranges, int64_t time);
  // Moves the clock of a view whose rows depend on it, or else applies its retention.
  enum class Tick : uint8_t { kClock, kRetention };
  Status tick_view(View& view, Tick kind, int64_t time);
  // Computes and stores these buckets.
  Status refresh(Rollup& rollup, const TimeSet& buckets, int64_t time, const InterruptFlag* interrupt,
                 const HeadStart* head_start = nullptr);
  // Replaces any with the same id.
  Status store_job(Job job);
  Status remove_job(const Job& job);
  // As Accounts::put() for each.
  Status store_accounts(std::vector<Account> changed);
  // A new table that has rows already.
  Status add_filled(std::shared_ptr<Relation> table);

  // Stores a statement that changes definitions. The commit is then made with the functions below.
  Status log(std::string_view sql, const Environment& environment, ast::Dialect dialect);

  // Each replaces any of the same name.
  void add(std::shared_ptr<Relation> relation);
  void add(std::unique_ptr<View> view, std::optional<Job> job = std::nullopt);
  void swap_in(Replacement replacement);
  // Views of it stop, and keep their rows.
  void drop(Relation& relation);
  // Ends a persistent query. Its rows stay, as a table.
  void terminate(View& view);
  void commit(View& view, const ViewAction& action) { drive(view, action, true); }
  // Runs `change` under the publishing lock.
  void alter(const std::function<void()>& change);
  // The same for a relation that it redefines in place.
  void alter(Relation& relation, const std::function<void()>& change);
  // Within either of these: as Scheduler::put(), and a view shows what its job says.
  void put_job(Job job);
  // The same as a part of the last commit.
  void redefine(const std::function<void()>& change);
  // `sources` has the old column that each new one is. `adapt` rebases each view of the table, under the
  // publishing lock.
  void replace(Relation& table, std::shared_ptr<Relation> altered, std::span<const size_t> sources,
               const std::function<void(View&)>& adapt);

 private:
  template <class Write>
  Status write_to_log(const Write& write);
  template <class Write>
  Status write_to_log_with_reserve(const Write& write);
  bool is_bulk(std::span<const TableEdit> edits) const;
  bool can_commit_in_place(const TableEdit& edit) const;
  Status commit_in_place(const TableEdit& edit);
  Status store_rows(std::span<const TableEdit> edits, std::span<const Job> jobs);
  Status store_in_checkpoint(std::span<const TableEdit> edits, std::span<const Job> jobs);
  Status log_ranges(stored::RecordKind kind, const Relation& relation, std::span<const TimeRange> ranges,
                    int64_t time);
  Status log_job(stored::RecordKind kind, const Job& job);
  Status expire_buckets(Rollup& rollup, std::span<const TimeRange> ranges, int64_t time);
  Status save_view_states();
  Status checkpoint(std::span<const Relation> staged, std::span<const Job> jobs = {});
  Status store_manifest(std::span<const Relation> staged, std::span<const Job> jobs);
  void publish_commit(std::span<const TableEdit> edits);
  void drive(View& view, const ViewAction& action, bool is_commit);
  void pass_on(Views driven, bool is_commit, bool blurs_commit);
  void publish_wave(Views driven = {});
  bool publish_view(View& view);
  void end_wave();
  void list(std::unique_ptr<View> view);
  void skip_recomputed_records(const View& old, const View& view);
  void remove(Relation& relation);
  void give_to_owner(const Relation& relation);
  void carry_grants(const Relation& table, const Relation& altered, std::span<const size_t> sources);

  Host host_;
  Memory memory_;
  Memory view_memory_;
  ColumnStore store_;
  std::unique_ptr<Directory> directory_;
  std::optional<ScratchFiles> scratch_;
  QueryLog query_log_;
  ZoneCache zones_;
  std::atomic<int64_t> manual_time_;
  std::atomic<uint32_t> seeds_given_ = 0;
  std::mutex writing_;
  // Held by a thread while it waits for `writing_`.
  std::mutex next_writer_;
  std::mutex publishing_;
  WriterSeat writer_seat_{host_.sleeper.get()};
  LiveSettings live_settings_;
  uint64_t last_commit_ = 0;
  Catalog catalog_;
  Accounts accounts_;
  std::string next_owner_;
  ViewSet views_{store_};
  FeedSet feeds_{*this, views_};
  // The one under way.
  Wave wave_;
  std::function<void(const Wave&)> observer_;
  std::vector<Notice> notices_;
  Scheduler scheduler_{*this};
  Topics topics_{*this};
  Housekeeper housekeeper_;
};

}  // namespace freshet
