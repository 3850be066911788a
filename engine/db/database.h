#pragma once

#include <mutex>

#include "function/zone_cache.h"
#include "host/host.h"
#include "view/view.h"

namespace freshet {

struct DatabaseOptions {
  size_t memory_limit = Memory::kUnlimited;
  // Where the clock starts, if the host has none.
  int64_t manual_time = 0;
};

// One writer at a time holds the writing lock for a whole statement. It holds the publishing lock too while
// it changes anything that readers see, and readers hold that only to bind and to take their snapshots.
// So the catalog, the relations and the list of views may be read under either lock.
class Database {
 public:
  using Lock = std::unique_lock<std::mutex>;

  Database(Host host, const DatabaseOptions& options);

  Memory& memory() { return memory_; }
  ZoneCache& zones() { return zones_; }
  // Null if COPY may not touch files.
  UserFiles* files() const { return host_.files.get(); }
  int64_t now() const;
  // Differs for each caller.
  uint64_t random_seed();

  Lock lock_for_writing() { return Lock(writing_); }
  Lock lock_for_publishing() { return Lock(publishing_); }

  // Under either lock.

  const Catalog& catalog() const { return catalog_; }
  uint64_t last_commit() const { return last_commit_; }
  std::span<const std::unique_ptr<View>> views() const { return views_; }
  // Null unless the relation is a maintained view's output.
  View* view_of(const Relation& relation) const;

  // Under the writing lock, and not the other. Each of those below that changes anything is a commit.

  LiveSettings& live_settings() { return live_settings_; }
  Status set_clock(int64_t time);

  // A small change, made in place.
  Status commit(Relation& table, const Change& change);
  // A new version of the table, of any size.
  void commit(Relation& table, RowSet rows);

  void add(std::shared_ptr<Relation> relation);
  void add(std::unique_ptr<View> view);
  // Views of it stop, and keep their rows.
  void drop(Relation& relation);
  void publish(View& view);

 private:
  void publish_commit(Relation& table);

  Host host_;
  Memory memory_;
  ZoneCache zones_;
  std::atomic<int64_t> manual_time_;
  std::atomic<uint32_t> seeds_given_ = 0;
  std::mutex writing_;
  std::mutex publishing_;
  LiveSettings live_settings_;
  uint64_t last_commit_ = 0;
  Catalog catalog_;
  std::vector<std::unique_ptr<View>> views_;
};

}  // namespace freshet
