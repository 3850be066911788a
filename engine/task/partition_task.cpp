#include "task/partition_task.h"

#include "db/writing/table_writer.h"
#include "storage/directory.h"
#include "task/watermarks.h"

namespace freshet {
namespace {

constexpr uint64_t kLeastReplacedLogBytes = uint64_t{32} << 10;
// Of a skipped record's key and value, so that the record that reports it fits a topic.
constexpr size_t kMostReportedBytes = size_t{64} << 10;

}  // namespace

Result<std::unique_ptr<PartitionTask>> PartitionTask::open(std::shared_ptr<Topology> topology,
                                                           uint32_t partition, const Topology::Opener& open) {
  if (partition >= topology->task_count())
    return fail(ErrorCode::kMisuse, "there is no partition ", partition, ", or their numbers are not set");
  auto made = std::make_unique<PartitionTask>(std::move(topology), partition);
  PartitionTask& self = *made;
  TRY_ASSIGN(self.database_, open([&self](const Catalog& catalog, const Relation& output, Plan& plan) {
               return split_plan(self.placements_, self.sender_, catalog, output, plan);
             }));
  TRY(self.topology_->define(self.database_));
  TRY(self.check_views());
  self.connect();
  return made;
}

PartitionTask::PartitionTask(std::shared_ptr<Topology> topology, uint32_t partition)
    : topology_(std::move(topology)),
      placements_(topology_->placements()),
      sender_(topology_->sender(partition)) {}

PartitionTask::~PartitionTask() {
  sender_.outbox = nullptr;
  if (database_) database_->set_observer(nullptr);
}

void PartitionTask::connect() {
  const Catalog& catalog = database_->catalog();
  session_.emplace(database_);
  sender_.outbox = &outbox_.emplace(memory());
  showcase_.emplace(*topology_, catalog, sender_.partition);
  for (const Outlet& outlet : topology_->outlets()) {
    Relation& relation = *catalog.find(outlet.relation);
    ++relation.followers;
    publishers_.emplace_back(outlet, topology_->partitions_of(outlet.topic), relation, *outbox_);
  }
  database_->set_observer([this](const Wave& wave) {
    if (status_) status_ = publish(wave);
  });
  const auto views = database_->views().listed();
  for (const auto& entry : catalog.relations()) {
    Relation& relation = *entry.second;
    const auto needs = [&](const auto& view) { return needs_old_rows(view->definition().plan, relation); };
    if (relation.name == kRecordErrors ||
        (relation.stream && relation.stream->has_records() && std::ranges::none_of(views, needs)))
      passing_.push_back(&relation);
  }
  // The last worker's clock may have been ahead of this one's, and only the views remember what it stamped.
  for (const auto& view : views) {
    for (size_t i = 0; i < view->sources().size(); ++i) {
      if (const auto& info = view->sources()[i]->stream; info && info->has_records())
        last_arrival_ = std::max(last_arrival_, view->progress().bounds.expired[i].end());
    }
  }
}

Result<std::span<const TaskRecord>> PartitionTask::step(std::span<const TaskRecord> input, bool is_at_end) {
  if (status_) {
    if (Status stepped = run_step(input, is_at_end); !stepped)
      status_ = database_->blame(std::move(stepped.error()), "partition", concat(sender_.partition));
  }
  while (std::optional<std::string> notice = session_->take_notice()) topology_->notify(std::move(*notice));
  if (!status_) return Error(status_.error());
  return outbox_->records();
}

Status PartitionTask::run_step(std::span<const TaskRecord> input, bool is_at_end) {
  Database& database = *database_;
  outbox_->start_step(input.empty() ? database.now() / kMicrosPerMilli
                                    : std::ranges::max_element(input, {}, &TaskRecord::timestamp)->timestamp);
  if (!input.empty()) {
    const Database::Lock lock = database.lock_for_writing();
    // Joins merge the records that arrive together by their times.
    database.topics().hold_arrival(std::nullopt);
    last_arrival_ = std::max(last_arrival_ + 1, database.topics().next_arrival());
    database.topics().hold_arrival(last_arrival_);
    TRY(session_->atomically([&]() -> Status {
      for (const Inlet& inlet : topology_->inlets()) TRY(decode(inlet, input));
      return {};
    }));
  }
  TRY(database.housekeeper().tick(0));
  const Database::Lock lock = database.lock_for_writing();
  TRY(check_views());
  TRY(announce_times(sender_, database.now(), is_at_end));
  tell_of_late_rows();
  TRY(trim());
  // Whichever is likely to be smaller is what the host has to store: the log, or the state that has changed.
  const Directory* directory = database.directory();
  if (directory == nullptr ||
      directory->log().size() < std::max(kLeastReplacedLogBytes, directory->last_checkpoint_bytes()))
    return {};
  TRY(database.checkpoint());
  return check_views();
}

Status PartitionTask::decode(const Inlet& inlet, std::span<const TaskRecord> input) {
  const auto first = std::ranges::find(input, inlet.topic, &TaskRecord::topic);
  if (first == input.end()) return {};
  check_placement(inlet, *first);
  const std::shared_ptr<Relation> table = database_->catalog().find(inlet.relation);
  Runtime runtime(memory());
  RecordCodec codec(runtime.memory, *table);
  Chunk rows(runtime.memory, types_of(table->fields));
  TableWriter writer(*session_, runtime, table);
  const auto write = [&]() -> Status {
    for (const TaskRecord& record : std::span(first, input.end())) {
      if (record.topic != inlet.topic) continue;
      if (Status decoded = codec.decode(record.bytes, record.timestamp, rows); !decoded) {
        if (decoded.error().code() == ErrorCode::kMemory) return decoded;
        TRY(writer.stamps().reject(
            record.bytes, record.offset,
            concat(decoded.error().message(), " (partition ", sender_.partition, ')')));
      }
      if (rows.rows() < kBatchRows) continue;
      TRY(writer.insert(rows.batch()));
      rows.clear();
    }
    return writer.insert(rows.batch());
  };
  return writer.transact(write).map([](uint64_t) {});
}

// One record of each step shows soon enough that a topic's producers have another partitioner.
void PartitionTask::check_placement(const Inlet& inlet, const TaskRecord& record) {
  const std::string& topic = topology_->topics()[inlet.topic].name;
  if (!record.bytes.key || !placements_.followed_topics.contains(topic) ||
      partition_of_key(*record.bytes.key, topology_->partitions_of(inlet.topic)) == sender_.partition)
    return;
  placements_.followed_topics.erase(topic);
  topology_->notify(
      concat("topic ", excerpt(topic), " is not partitioned by murmur2 of its keys, as offset ",
             record.offset, " of partition ", sender_.partition,
             " shows, so a join to it misses rows; its producers need partitioner=murmur2_random"));
}

Status PartitionTask::publish(const Wave& wave) {
  for (Publisher& publisher : publishers_) {
    const Wave::Entry* entry = wave.find(publisher.relation());
    if (entry == nullptr || entry->expired) continue;
    TRY(entry->relation->name == kRecordErrors ? publish_errors(publisher, entry->delta)
                                               : publisher.publish(entry->delta));
  }
  return {};
}

Status PartitionTask::publish_errors(Publisher& publisher, const Delta& delta) {
  Chunk rows(memory(), types_of(publisher.relation().fields));
  for (ChangeFeed feed(delta, publisher.relation().rows);;) {
    TRY_ASSIGN(const Change* change, feed.next());
    if (change == nullptr) return {};
    TRY(showcase_->add_errors(change->added));
    rows.clear();
    TRY_ALLOC(rows.append(change->added));
    for (size_t i = 0; i < rows.width(); ++i) {
      if (rows[i].type().id() != TypeId::kBlob) continue;
      for (std::string_view& bytes : std::span(rows[i].values<std::string_view>(), rows.rows()))
        bytes = bytes.substr(0, kMostReportedBytes);
    }
    TRY(publisher.send(rows.batch(), false));
  }
}

// Its input would be lost to a view that had stopped.
Status PartitionTask::check_views() const {
  for (const auto& view : database_->views().listed()) {
    if (view->report().status == ViewStatus::kError)
      return fail(ErrorCode::kData, "view ", excerpt(view->output().name), " fails on partition ",
                  sender_.partition, ": ", view->report().error);
  }
  return {};
}

// Each time that their number has doubled, as freshet_views of a task cannot be read.
void PartitionTask::tell_of_late_rows() {
  for (const auto& view : database_->views().listed()) {
    const uint64_t late = view->report().counts.late;
    uint64_t& told = late_rows_told_[view.get()];
    if (!view->output().stream || late <= told || late < 2 * told) continue;
    told = late;
    topology_->notify(concat(excerpt(view->output().name), " on partition ", sender_.partition,
                             " drops records that are too late for its grace period: ", late, " so far"));
  }
}

Status PartitionTask::trim() {
  for (Relation* relation : passing_) {
    if (relation->rows.rows() == 0) continue;
    const int64_t newest = relation->rows.newest_time();
    TRY(database_->expire(*relation, std::array{TimeRange{.last = newest}},
                          std::max(database_->now(), newest)));
  }
  return {};
}

Status PartitionTask::show(Session& session, bool with_rows) {
  return status_ ? showcase_->show(session, with_rows) : Status(status_);
}

}  // namespace freshet
