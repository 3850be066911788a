#pragma once

#include <functional>

#include "kafka/membership.h"
#include "kafka/task.h"

namespace freshet::cli::kafka {

struct Report {
  std::vector<Lag> lags;
  // Committed since the worker started.
  Traffic traffic;
  uint64_t transactions = 0;
  uint64_t outages = 0;
};

// Runs the tasks of the partitions that the group gives it. Each round is one transaction, with the output,
// the changelog and the offsets of them all.
class Worker {
 public:
  struct Setup {
    const KafkaSettings& settings;
    // The worker's own database, and its directory. It gets the lag, the skipped records and the tasks' rows.
    freshet_db* db;
    std::filesystem::path directory;
    uint64_t memory_limit = 0;
    // If set, it is told about once a second, and rows are shown after each commit instead of at the end.
    std::function<void(const Report&)> watcher;
  };

  // Plans the script, and asks no broker yet.
  explicit Worker(Setup setup);

  // Until stop(). It throws Failure only for what trying again cannot cure.
  void run();
  // From any thread.
  void stop() { stop_ = true; }

 private:
  void connect();
  void run_round();
  void take_partitions(const Membership::Term& term);
  void commit_steps(const Membership::Term& term);
  void show(uint32_t flags);
  void report();
  void pause(const Outage& outage);

  Setup setup_;
  Properties properties_;
  Pipeline pipeline_;
  Connection connection_;
  StopFlag stop_ = false;
  Cluster cluster_;
  std::optional<Membership> membership_;
  std::optional<Producer> producer_;
  std::map<int32_t, Task> tasks_;
  // Those that have gone, and whose rows are still shown.
  std::set<int32_t> withdrawn_;
  uint64_t term_number_ = 0;
  int32_t last_stepped_ = -1;
  Time next_round_;
  Time next_report_;
  std::chrono::milliseconds backoff_{0};
  Report report_;
};

}  // namespace freshet::cli::kafka
