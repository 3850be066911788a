// A script of definitions, planned to run as one task for each partition of its topics.
#pragma once

#include <deque>

#include "task/placement.h"

namespace freshet {

inline constexpr std::string_view kErrorTopic = "(errors)";

struct TopologyTopic {
  std::string name;
  bool is_read = false;
  bool is_written = false;
  bool is_compacted = false;
  // What the script asks for; 0 where it says nothing.
  uint32_t partitions = 0;
  uint32_t replicas = 0;
  int64_t retention = 0;

  bool is_own() const { return name == kInbox || name == kErrorTopic; }
};

// A relation that takes the records of a topic.
struct Inlet {
  std::string relation;
  uint32_t topic = 0;
};

// A relation whose changes go to a topic.
struct Outlet {
  std::string relation;
  uint32_t topic = 0;
  // Has the columns and the formats of the records, and no rows.
  std::shared_ptr<Relation> records;
  // Then a key that goes gives a tombstone.
  bool is_table = false;
};

// Every task's database has all the definitions. They are tried first in one that gets no rows.
class Topology {
 public:
  using Opener = std::function<Result<std::shared_ptr<Database>>(PlanSplitter)>;
  static constexpr int kPartitionBits = 16;

  // Spans of errors point into the script.
  static Result<std::shared_ptr<Topology>> plan(std::string script, const Opener& open);
  explicit Topology(std::string script) : script_(std::move(script)) {}

  std::span<const TopologyTopic> topics() const { return topics_; }
  std::span<const Inlet> inlets() const { return inlets_; }
  std::span<const Outlet> outlets() const { return outlets_; }
  const Placements& placements() const { return placements_; }
  const Catalog& catalog() const { return database_->catalog(); }
  std::deque<std::string>& notices() { return notices_; }
  void notify(std::string notice);

  Status set_partitions(std::span<const uint32_t> counts);
  // 0 until they are set.
  uint32_t task_count() const { return task_count_; }
  uint32_t partitions_of(uint32_t topic) const { return counts_[topic]; }
  Sender sender(uint32_t partition) const;

  // Gives a task's database the definitions if it is new, and otherwise checks that it has just those.
  Status define(const std::shared_ptr<Database>& database) const;

 private:
  using Step = std::function<Status(const ast::Statement& tree, const std::function<Status()>& run)>;

  Status for_each_statement(const std::shared_ptr<Session>& session, const Step& step) const;
  Status try_statement(const ast::Statement& tree, const std::function<Status()>& run);
  Status check_view(const View& view);
  Status take_topic_options(std::span<const ast::Option> options, const StreamInfo& info);
  Status publish_view(const ast::AlterView& statement);
  Status connect(const Relation& relation);
  Status add_outlet(const Relation& relation, std::span<const Field> fields, StreamInfo info, bool is_table);
  Status complete();
  bool has_readers(const Relation& relation) const;
  uint32_t topic_number(std::string_view name);
  std::string partitions_text() const;

  std::string script_;
  // Of its tokens, so that comments and layout may change.
  uint64_t fingerprint_ = 0;
  Placements placements_;
  Sender nobody_;
  std::shared_ptr<Database> database_;
  std::vector<TopologyTopic> topics_;
  std::map<std::string, TopologyTopic, std::less<>> wishes_;
  std::vector<Inlet> inlets_;
  std::vector<Outlet> outlets_;
  std::vector<uint32_t> counts_;
  uint32_t task_count_ = 0;
  std::deque<std::string> notices_;
};

}  // namespace freshet
