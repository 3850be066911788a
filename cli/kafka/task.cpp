#include "kafka/task.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace freshet::cli::kafka {
namespace {

constexpr const char* kParkedName = "milestone";
constexpr const char* kNewGroupHint =
    "a new --group starts from the beginning of the topics, and writes all again";
constexpr int kQuickTryMillis = 250;
constexpr std::chrono::milliseconds kTryInterval{500};
constexpr std::chrono::seconds kPurgeInterval{30};
// After an outage, producers too need a while to deliver what they have held.
constexpr std::chrono::seconds kTimeToSettle{5};

}  // namespace

Task::Task(const Surroundings& around, int32_t partition)
    : around_(around), partition_(partition), files_(around.pipeline.folder_of(partition)) {}

void Task::say(const std::string& news) const {
  tell("partition " + std::to_string(partition_) + " " + news);
}

std::vector<uint32_t> Task::topics_read() const {
  std::vector<uint32_t> numbers;
  const auto& topics = around_.pipeline.topics();
  for (uint32_t i = 0; i < topics.size(); ++i) {
    if (topics[i].has(FRESHET_TOPIC_READ) && std::cmp_less(partition_, topics[i].partitions))
      numbers.push_back(i);
  }
  return numbers;
}

ChangelogPartition Task::changelog_partition() const {
  const auto& topics = around_.pipeline.topics();
  return {topics.back().name, static_cast<uint32_t>(topics.size() - 1), partition_};
}

void Task::doubt() {
  is_current_ = false;
  restoring_.reset();
}

void Task::close() {
  database_.reset();
  input_.reset();
  changelog_.reset();
}

// The brokers answer only once every transaction that has sent offsets for the partition has ended. Any other
// is from an earlier generation of the group, and can no longer commit. So what they say stays true.
bool Task::fetch_committed() {
  const PartitionList list(rd_kafka_topic_partition_list_new(0));
  for (const uint32_t topic : topics_read())
    rd_kafka_topic_partition_list_add(list.get(), around_.pipeline.topics()[topic].name.c_str(), partition_);
  // Other tasks wait meanwhile, so only some tries are long enough for a distant broker.
  const bool is_patient = ++tries_ % 8 == 0;
  if (!around_.cluster.fetch_committed(list.get(), is_patient ? kCallMillis / 2 : kQuickTryMillis)) {
    if (is_patient)
      tell_seldom("offsets", "waiting for the group's offsets, which a transaction or an outage holds back");
    next_try_ = Time::clock::now() + kTryInterval;
    return false;
  }
  committed_ = {};
  for (const auto& entry : std::span(list->elems, static_cast<size_t>(list->cnt))) {
    if (entry.offset >= 0) committed_.offsets[entry.topic] = entry.offset;
    if (entry.metadata_size != 0)
      committed_.token.assign(static_cast<const char*>(entry.metadata), entry.metadata_size);
  }
  return true;
}

void Task::recover() {
  settled_at_ = Time::clock::now() + kTimeToSettle;
  is_busy_ = false;
  if (restoring_) {
    restore();
    return;
  }
  if (Time::clock::now() < next_try_ || !fetch_committed()) return;
  if (database_ && !committed_.token.empty() && committed_.token == milestone_.token) {
    is_current_ = true;
    after_commit();
    return;
  }
  close();
  if (resume_from_cache()) return;
  for (const auto& [topic, offset] : committed_.offsets)
    ends_[topic] = around_.cluster.offsets(topic, partition_).second;
  restoring_.emplace(around_.cluster, changelog_partition(), files_, committed_.token);
}

bool Task::resume_from_cache() {
  std::string text;
  std::getline(std::ifstream(files_.folder() / kParkedName), text, '\0');
  std::optional<Milestone> parked = Milestone::parse(text);
  if (!parked || parked->token != committed_.token || !files_.adopt(parked->listing)) return false;
  milestone_ = std::move(*parked);
  try {
    start();
  } catch (const Failure& failure) {
    if (failure.status != FRESHET_CORRUPT) throw;
    say(std::string("has damaged files: ") + failure.what());
    return false;
  }
  say("resumes from its files");
  return true;
}

void Task::restore() {
  using Progress = ChangelogReader::Progress;
  const Progress progress = restoring_->advance();
  is_busy_ = progress == Progress::kReading;
  if (progress == Progress::kWaiting || progress == Progress::kReading) return;
  const std::optional<Milestone> found = restoring_->milestone();
  const uint64_t bytes = restoring_->bytes_read();
  const bool is_lost = progress == Progress::kTokenMissing || (found && !restoring_->is_complete());
  restoring_.reset();
  if (is_lost || (found && !files_.adopt(found->listing))) {
    // The first time, the partition may just have moved on to a worker that has swept its changelog.
    if (std::exchange(missing_token_, committed_.token) != committed_.token) return;
    throw Failure("topic " + changelog_partition().topic + " has lost the state of partition " +
                      std::to_string(partition_),
                  kNewGroupHint);
  }
  milestone_ = found.value_or(Milestone{.offsets = committed_.offsets});
  start();
  say(found ? "is restored from " + std::to_string(bytes) + " bytes of its changelog" : "starts");
}

void Task::open_database() {
  const freshet_file_system callbacks = files_.callbacks();
  freshet_options options{};
  options.size = sizeof options;
  options.file_system = &callbacks;
  options.memory_limit = around_.memory_limit;
  options.sync = FRESHET_SYNC_OFF;
  freshet_task* opened = nullptr;
  try {
    call(freshet_task_open, around_.pipeline.topology(), static_cast<uint32_t>(partition_), &options,
         &opened);
  } catch (Failure& failure) {
    if (failure.status != FRESHET_INVALID) throw;
    throw Failure("cannot resume group " + around_.pipeline.group() + ": " + failure.what(), kNewGroupHint);
  }
  database_.reset(opened);
}

void Task::start() {
  std::string token = std::exchange(milestone_.token, {});
  open_database();
  changelog_.emplace(around_.cluster, changelog_partition(), files_, milestone_.changelog_bytes);
  input_.emplace(around_.cluster, partition_);
  for (const uint32_t number : topics_read()) {
    const Pipeline::Topic& topic = around_.pipeline.topics()[number];
    if (!milestone_.offsets.contains(topic.name)) {
      const auto [first, end] = around_.cluster.offsets(topic.name, partition_);
      milestone_.offsets[topic.name] =
          around_.starts_at_end && !topic.has(FRESHET_TOPIC_WRITTEN) ? end : first;
    }
    input_->add(topic.name, number, milestone_.offsets[topic.name], topic.has(FRESHET_TOPIC_OWN));
  }
  milestone_.token = std::move(token);
  is_current_ = true;
  is_busy_ = true;
}

void Task::step(Producer& producer, rd_kafka_topic_partition_list_t* offsets, Traffic& traffic) {
  Milestone next = milestone_;
  milestone_.token.clear();
  input_->take(records_);
  is_busy_ = input_->has_more();
  const bool is_at_end = input_->is_at_end() && Time::clock::now() >= settled_at_;
  const freshet_task_record* output = nullptr;
  size_t count = 0;
  call(freshet_task_step, database_.get(), is_at_end ? FRESHET_STEP_AT_END : 0, records_.data(),
       records_.size(), &output, &count);
  input_->release();
  for (const freshet_task_record& made : std::span(output, count))
    producer.send(made.topic, made.partition, made.record);
  traffic.read += records_.size();
  traffic.written += count;

  for (const TaskInput::Source& source : input_->sources()) next.offsets[source.topic] = source.next;
  if (count != 0 || next.offsets != committed_.offsets || next.token != committed_.token ||
      files_.listing() != milestone_.listing || changelog_->is_sweeping()) {
    next.token = random_token();
    changelog_->write(producer, next);
    for (const auto& [topic, offset] : next.offsets) {
      rd_kafka_topic_partition_t& entry =
          *rd_kafka_topic_partition_list_add(offsets, topic.c_str(), partition_);
      entry.offset = offset;
      entry.metadata = strdup(next.token.c_str());  // The list frees it.
      if (entry.metadata == nullptr) throw std::bad_alloc();
      entry.metadata_size = next.token.size();
    }
  }
  milestone_ = std::move(next);
}

void Task::after_commit() {
  committed_ = {milestone_.token, milestone_.offsets};
  changelog_->after_commit();
  if (Time::clock::now() < next_purge_) return;
  next_purge_ = Time::clock::now() + kPurgeInterval;
  for (const TaskInput::Source& source : input_->sources()) {
    if (around_.pipeline.topics()[source.number].has(FRESHET_TOPIC_OWN))
      around_.cluster.purge(source.topic, partition_, committed_.offsets[source.topic]);
  }
}

void Task::show(uint32_t flags, freshet_connection* connection) const {
  call(freshet_task_show, database_.get(), flags, connection);
}

void Task::list_lag(std::vector<Lag>& lags) const {
  for (const auto& [topic, offset] : committed_.offsets) {
    const int64_t asked = ends_.contains(topic) ? ends_.at(topic) : offset;
    lags.push_back(
        {topic, partition_, offset, std::max({offset, asked, around_.cluster.known_end(topic, partition_)})});
  }
}

void Task::park() {
  const bool is_whole = database_ && !milestone_.token.empty() && files_.listing() == milestone_.listing;
  close();
  if (!is_whole) return;
  files_.sync();
  std::ofstream(files_.folder() / kParkedName) << milestone_.text();
}

}  // namespace freshet::cli::kafka
