// A maintained view's life: following its source, pausing, failing and being built again.
#pragma once

#include "view/live_definition.h"
#include "view/window_chain.h"

namespace freshet {

enum class ViewStatus : uint8_t { kActive, kPaused, kError };

// What readers may know of a view. It changes only in publish().
struct ViewReport {
  ViewStatus status = ViewStatus::kActive;
  std::string error;
  uint64_t version = 0;
  // Of the source's commits, how many the output shows.
  uint64_t commits_seen = 0;
  size_t state_bytes = 0;
  StageCounts counts;
};

// Only the writer calls the functions that change it. Their work is private until publish(), which cannot
// fail and needs the database's publishing lock.
class View {
 public:
  View(Memory& memory, LiveDefinition definition) : memory_(memory), definition_(std::move(definition)) {}

  const LiveDefinition& definition() const { return definition_; }
  Relation& source() const { return *definition_.base; }
  Relation& output() const { return *definition_.output; }
  const ViewReport& report() const { return report_; }

  // Computes it from nothing. If that fails, the view is as it was.
  Status build(const InterruptFlag& interrupt);

  // Takes a commit that makes `rows` the source's. A failure stops the view, not the commit.
  // A change in place is made in place here too, so the publishing lock must then be held already.
  void follow(const Delta& delta, const RowSet& rows);

  void pause();
  // Catches up on what it missed, or builds it again if it had failed.
  Status resume(const InterruptFlag& interrupt);
  // Stops it, and discards its state. It keeps its last good rows.
  void fail(std::string reason);

  void publish();

 private:
  Memory& memory_;
  LiveDefinition definition_;
  std::unique_ptr<WindowChain> chain_;  // null once it has failed
  // While it is paused: the version of the source that it last saw.
  std::optional<RowSet> cursor_;
  std::optional<RowSet> unpublished_;
  std::string error_;
  uint64_t version_ = 0;
  ViewReport report_;
};

// How many rows differ between a view and its query. The pipelines give both in order of time.
Result<uint64_t> count_differences(Pipeline& stored, Pipeline& computed, size_t time_column);

}  // namespace freshet
