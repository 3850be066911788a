// What a task sends, and to which partition.
#pragma once

#include "db/streams/record_stamps.h"

namespace freshet {

struct TaskRecord {
  RawRecord bytes;
  int64_t timestamp = 0;
  int64_t offset = 0;
  uint32_t topic = 0;
  int32_t partition = -1;
};

// As the default partitioner of Kafka's Java client has it.
uint32_t partition_of_key(std::string_view key, uint32_t partitions);

// The records of one step.
class Outbox {
 public:
  explicit Outbox(Memory& memory) : bytes_(memory), records_(memory) {}

  Memory& memory() const { return records_.memory(); }
  std::span<const TaskRecord> records() const { return records_; }
  // For a record that has no time of its own.
  int64_t step_time() const { return step_time_; }

  void start_step(int64_t time);
  // Copies the bytes.
  Status add(uint32_t topic, int32_t partition, RawRecord record, int64_t timestamp);

 private:
  Arena bytes_;
  Buffer<TaskRecord> records_;
  int64_t step_time_ = 0;
};

}  // namespace freshet
