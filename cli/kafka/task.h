#pragma once

#include "kafka/changelog.h"
#include "kafka/pipeline.h"
#include "kafka/task_input.h"

namespace freshet::cli::kafka {

struct Lag {
  std::string topic;
  int32_t partition = 0;
  int64_t committed = 0;
  int64_t end = 0;

  bool operator==(const Lag& other) const = default;
};

// Counts of records.
struct Traffic {
  uint64_t read = 0;
  uint64_t written = 0;
};

// A partition that the worker has been given: its input, its database, and that database's changelog.
class Task {
 public:
  struct Surroundings {
    const Pipeline& pipeline;
    const Cluster& cluster;
    uint64_t memory_limit = 0;
    // For a pipeline that is new.
    bool starts_at_end = false;
  };

  Task(const Surroundings& around, int32_t partition);

  bool is_running() const { return database_ && is_current_; }
  // Whether there is more to do without waiting.
  bool is_busy() const { return is_busy_; }

  // Another worker may have had the partition, or the last commit may have failed.
  void doubt();
  // Takes a step towards running.
  void recover();

  // Takes what has been fetched, and sends what comes of it. Adds its offsets if there is anything to commit.
  void step(Producer& producer, rd_kafka_topic_partition_list_t* offsets, Traffic& traffic);
  void after_commit();
  // As freshet_task_show().
  void show(uint32_t flags, freshet_connection* connection) const;
  void list_lag(std::vector<Lag>& lags) const;
  // Closes the database, and leaves its files fit for a restart if they hold just what was committed.
  void park();

 private:
  bool fetch_committed();
  void close();
  bool resume_from_cache();
  void restore();
  void start();
  void open_database();
  std::vector<uint32_t> topics_read() const;
  ChangelogPartition changelog_partition() const;
  void say(const std::string& news) const;

  Surroundings around_;
  int32_t partition_;
  TaskFiles files_;
  // What the files hold, which may not have been committed. It has no token while they are changing.
  Milestone milestone_;
  // What the group has: only a token and offsets.
  Milestone committed_;
  // By topic, for the lag of a task that is not fetching yet.
  std::map<std::string, int64_t> ends_;
  bool is_current_ = false;
  bool is_busy_ = false;
  unsigned tries_ = 0;
  Time next_try_;
  std::optional<std::string> missing_token_;
  Time next_purge_;
  // Until then, a partition without records does not count as quiet.
  Time settled_at_;
  std::optional<ChangelogReader> restoring_;
  std::optional<ChangelogWriter> changelog_;
  std::optional<TaskInput> input_;
  std::vector<freshet_task_record> records_;
  std::unique_ptr<freshet_task, Closer<freshet_task_close>> database_;
};

}  // namespace freshet::cli::kafka
