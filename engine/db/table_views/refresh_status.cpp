// system.view_refreshes
#include "db/system/described.h"
#include "db/table_views/refresh_job.h"

namespace freshet {
namespace {

std::string_view status_of(const Database& database, const Job& job) {
  if (database.scheduler().is_running(job)) return "Running";
  if (!job.scheduled) return "Disabled";
  return waits_for_dependencies(database, job) ? "WaitingForDependencies" : "Scheduled";
}

const RunCounts& counts_of(const Database& database, const Job& job) {
  return database.scheduler().is_running(job) ? database.scheduler().counts_of(job) : job.view.counts;
}

Value share_done(const Database& database, const Job& job) {
  if (!database.scheduler().is_running(job) && job.last_error.empty())
    return Value::real(job.last_success ? 1 : 0);
  const RunCounts& counts = counts_of(database, job);
  return Value::real(static_cast<double>(counts.read_rows) /
                     static_cast<double>(std::max<uint64_t>(counts.total_rows, 1)));
}

// The same for a name on every opening.
Value uuid_of(const Job& job) {
  const std::array<uint64_t, 2> words{hash_bytes(fold_name(job.name)),
                                      hash_word(1, hash_bytes(fold_name(job.name)))};
  return Value::text({reinterpret_cast<const char*>(words.data()), sizeof words}, TypeId::kUuid);
}

}  // namespace

SystemTable view_refreshes_table(const Database& database) {
  using enum TypeId;
  const auto counter = [&database](const char* name, uint64_t RunCounts::* member) {
    return Described<Job>{name, kInt64, [&database, member](const Job& job) {
                            return Value::integer(static_cast<int64_t>(counts_of(database, job).*member));
                          }};
  };
  return describe<Job>(
             "system.view_refreshes",
             {{"database", kText, [](const Job& /*job*/) { return Value::text("default"); }},
              {"view", kText, [](const Job& job) { return Value::text(job.name); }},
              {"uuid", kUuid, uuid_of},
              {"status", kText,
               [&database](const Job& job) { return Value::text(status_of(database, job)); }},
              {"last_success_time", kTimestamp,
               [](const Job& job) { return time_or_null(job.view.last_success_start); }},
              {"last_success_duration_ms", kInt64,
               [](const Job& job) {
                 return job.last_success && job.view.last_success_start
                            ? Value::integer((*job.last_success - *job.view.last_success_start) /
                                             kMicrosPerMilli)
                            : Value(kInt64);
               }},
              {"last_refresh_time", kTimestamp, [](const Job& job) { return time_or_null(job.last_finish); }},
              {"last_refresh_replica", kText, [](const Job& /*job*/) { return Value::text(""); }},
              {"next_refresh_time", kTimestamp, [](const Job& job) { return time_or_null(job.next_start); }},
              {"exception", kText, [](const Job& job) { return Value::text(job.last_error); }},
              {"retry", kInt64, [](const Job& job) { return Value::integer(job.failures_in_a_row); }},
              {"progress", kFloat64, [&database](const Job& job) { return share_done(database, job); }},
              counter("read_rows", &RunCounts::read_rows),
              counter("read_bytes", &RunCounts::read_bytes),
              counter("total_rows", &RunCounts::total_rows),
              counter("written_rows", &RunCounts::written_rows),
              counter("written_bytes", &RunCounts::written_bytes)},
             [&database] {
               std::vector<const Job*> jobs;
               for (const auto& [id, job] : database.scheduler().jobs()) {
                 if (job.kind == JobKind::kView && schedule_of(database, job) != nullptr)
                   jobs.insert(jobs.begin(), &job);
               }
               return jobs;
             })
      .shown_with("view");
}

}  // namespace freshet
