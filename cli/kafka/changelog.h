// A task's state in its partition of the changelog topic. A record has a stretch of one of its files, under
// the key NUMBER@OFFSET, or else ends a transaction's with a Milestone, under the key "milestone".
#pragma once

#include "kafka/cluster.h"
#include "kafka/producer.h"
#include "kafka/task_files.h"

namespace freshet::cli::kafka {

// All that a task needs to resume, besides the bytes of its files.
struct Milestone {
  // Random. The group's offsets carry it too, which tells at once whether a copy of the state is the latest.
  std::string token;
  // By topic: the next record to take.
  std::map<std::string, int64_t> offsets;
  TaskFiles::Listing listing;
  // About how much the changelog holds.
  uint64_t changelog_bytes = 0;

  std::string text() const;
  static std::optional<Milestone> parse(const std::string& text);
};

struct ChangelogPartition {
  std::string topic;
  // As the producer counts them.
  uint32_t topic_number = 0;
  int32_t partition = 0;
};

// Once the changelog holds over twice what the files do, it copies those again, some with each commit, and
// then deletes all that came before. So what a recovery reads follows the size of the state, whenever and
// whether the brokers compact.
class ChangelogWriter {
 public:
  ChangelogWriter(const Cluster& cluster, ChangelogPartition place, TaskFiles& files, uint64_t bytes)
      : cluster_(cluster), place_(std::move(place)), files_(files), bytes_(bytes) {}

  bool is_sweeping() const { return sweep_.has_value(); }
  // Sends what the files have gained, and then the milestone, which it completes.
  void write(Producer& producer, Milestone& milestone);
  void after_commit();

 private:
  struct Sweep {
    // No record of it, or after it, is before this offset.
    int64_t start = 0;
    uint64_t bytes_before = 0;
    // By file number: the stretch that is still to be copied again.
    std::map<uint64_t, std::pair<uint64_t, uint64_t>> rest;
  };

  void send(Producer& producer, std::string_view key, std::string_view value);
  void send_stretch(Producer& producer, const TaskFiles::File& file, uint64_t first, uint64_t end);
  void start_sweep_if_due();
  void sweep(Producer& producer, uint64_t budget);

  const Cluster& cluster_;
  ChangelogPartition place_;
  TaskFiles& files_;
  uint64_t bytes_;
  std::optional<Sweep> sweep_;
  std::optional<int64_t> purge_before_;
};

// Fills a task's folder from its changelog.
class ChangelogReader {
 public:
  enum class Progress : uint8_t { kWaiting, kReading, kDone, kTokenMissing };

  // It stops at the milestone with the token, or without one at the end.
  ChangelogReader(const Cluster& cluster, ChangelogPartition place, TaskFiles& files, std::string token);

  // Takes some of what has been fetched.
  Progress advance();
  // The last that it has met.
  const std::optional<Milestone>& milestone() const { return milestone_; }
  // Whether it has read every byte of the files that this lists.
  bool is_complete() const;
  uint64_t bytes_read() const { return bytes_read_; }

 private:
  void take(const rd_kafka_message_t& record);

  const Cluster& cluster_;
  ChangelogPartition place_;
  TaskFiles& files_;
  std::string token_;
  PartitionReader reader_;
  std::optional<Milestone> milestone_;
  // By file number: where each stretch starts and ends.
  std::map<uint64_t, std::multimap<uint64_t, uint64_t>> stretches_;
  uint64_t bytes_read_ = 0;
};

}  // namespace freshet::cli::kafka
