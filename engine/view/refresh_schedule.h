#pragma once

#include "sql/ast.h"

namespace freshet {

struct Job;

// When a refreshable view runs. All times are in UTC.
class RefreshSchedule {
 public:
  // Fails for a setting that makes no sense. `text` is what the spans point into.
  static Result<RefreshSchedule> of(const ast::Refresh& clause, std::string_view text);

  const std::string& sql() const { return sql_; }
  bool is_every() const { return clause_.every; }
  bool appends() const { return clause_.append; }
  std::span<const ast::QualifiedName> parents() const { return clause_.depends_on; }
  // Those that were given, and have no effect.
  std::span<const std::string> idle_settings() const { return idle_settings_; }

  // The slot after a run that ended at this time.
  int64_t slot_after(int64_t time) const;
  // For EVERY: the last slot that is not after the time.
  int64_t slot_at(int64_t time) const;
  // When the run for a slot starts. `seed` tells views apart, and a replay gives the same.
  int64_t start_for(int64_t slot, uint64_t seed) const;
  // How long to wait after so many failures in a row; nothing if that is until the next slot.
  std::optional<int64_t> backoff(int64_t failures) const;

 private:
  int64_t slot_numbered(int64_t index) const;
  int64_t index_at(int64_t time) const;

  ast::Refresh clause_;
  std::string sql_;
  std::vector<std::string> idle_settings_;
  // No limit if it is negative.
  int64_t retries_ = -1;
  int64_t first_backoff_millis_ = 100;
  int64_t longest_backoff_millis_ = 60'000;
};

// What follows is for the job of such a view.

// Makes its next run the first that follows this time.
void schedule_after(Job& job, const RefreshSchedule& schedule, int64_t time);

// Whether a run has been asked for, or its slot has come.
bool is_wanted(const Job& job, int64_t now);
// For a new schedule. A view that has not run yet keeps its first run, unless that was put off.
void reschedule(Job& job, const RefreshSchedule& schedule);

}  // namespace freshet
