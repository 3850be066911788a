// Topologies and their tasks.
#include "function/scalar_registry.h"
#include "handles.h"
#include "task/partition_task.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of the C ABI.
struct freshet_topology {
  std::shared_ptr<freshet::Topology> topology;
  std::vector<freshet_topic> topics;
  std::vector<std::string> names;
  std::string notice;
};

struct freshet_task {
  explicit freshet_task(std::unique_ptr<freshet::PartitionTask> opened) : task(std::move(opened)) {}

  std::unique_ptr<freshet::PartitionTask> task;
  std::vector<bool> reads;  // by topic
  freshet::Buffer<freshet::TaskRecord> input{task->memory()};
  freshet::Buffer<freshet_task_record> output{task->memory()};
};
// NOLINTEND(readability-identifier-naming)

namespace freshet {
namespace {

std::optional<std::string_view> bytes_or_null(const void* bytes, size_t length) {
  if (bytes == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(bytes), length);
}

std::pair<const void*, size_t> pointer_and_length(std::optional<std::string_view> bytes) {
  const std::span<const char> span = bytes.value_or(std::string_view());
  return {span.data(), span.size()};
}

Status check_task_flags(uint32_t flags, uint32_t known) {
  return (flags & ~known) == 0 ? Status() : fail(ErrorCode::kUnsupported, "this version lacks that flag");
}

Status step_task(freshet_task& handle, uint32_t flags, std::span<const freshet_task_record> input) {
  handle.input.clear();
  handle.output.clear();
  TRY(check_task_flags(flags, FRESHET_STEP_AT_END));
  TRY_ALLOC(handle.input.reserve(input.size()));
  for (const auto& [record, offset, topic, partition] : input) {
    if (topic >= handle.reads.size() || !handle.reads[topic] ||
        std::max(record.key_length, record.value_length) > kLongestText)
      return fail(ErrorCode::kMisuse, "a record needs a topic that is read, and lengths of at most 1 GiB");
    handle.input.push_reserved(
        {{bytes_or_null(record.key, record.key_length), bytes_or_null(record.value, record.value_length)},
         record.timestamp,
         offset,
         topic});
  }
  TRY_ASSIGN(const std::span<const TaskRecord> output, handle.task->step(handle.input, flags != 0));
  TRY_ALLOC(handle.output.reserve(output.size()));
  for (const TaskRecord& made : output) {
    const auto [key, key_length] = pointer_and_length(made.bytes.key);
    const auto [value, value_length] = pointer_and_length(made.bytes.value);
    handle.output.push_reserved(
        {{key, key_length, value, value_length, made.timestamp}, 0, made.topic, made.partition});
  }
  return {};
}

}  // namespace
}  // namespace freshet

freshet_status freshet_topology_plan(const char* script, size_t length, freshet_topology** topology,
                                     freshet_error** error) {
  if (topology != nullptr) *topology = nullptr;
  if (freshet::is_unusable(topology) || script == nullptr)
    return freshet::report_misuse("script and topology", error);
  const std::string_view text = freshet::text_of(script, length);
  auto planned = freshet::Topology::plan(std::string(text), std::bind_front(freshet::open_with, nullptr));
  if (!planned) return freshet::report(planned.error(), error, text);
  freshet_topology& made = *(*topology = new freshet_topology{std::move(*planned)});
  made.names.reserve(made.topology->topics().size());
  for (const freshet::TopologyTopic& topic : made.topology->topics()) {
    // The names of the pipeline's own are in parentheses, which keeps them apart from those of a broker.
    made.names.push_back(topic.is_own() ? topic.name.substr(1, topic.name.size() - 2) : topic.name);
    const uint32_t flags =
        (topic.is_read ? FRESHET_TOPIC_READ : 0) | (topic.is_written ? FRESHET_TOPIC_WRITTEN : 0) |
        (topic.is_compacted ? FRESHET_TOPIC_COMPACTED : 0) | (topic.is_own() ? FRESHET_TOPIC_OWN : 0);
    made.topics.push_back(
        {made.names.back().c_str(), flags, topic.partitions, topic.replicas, topic.retention});
  }
  return FRESHET_OK;
}

void freshet_topology_close(freshet_topology* topology) { freshet::close_handle(topology); }

const freshet_topic* freshet_topology_topic(const freshet_topology* topology, size_t index) {
  return topology == nullptr || index >= topology->topics.size() ? nullptr : &topology->topics[index];
}

const char* freshet_topology_next_notice(freshet_topology* topology) {
  if (freshet::is_unusable(topology) || topology->topology->notices().empty()) return nullptr;
  topology->notice = std::move(topology->topology->notices().front());
  topology->topology->notices().pop_front();
  return topology->notice.c_str();
}

freshet_status freshet_topology_set_partitions(freshet_topology* topology, const uint32_t* counts,
                                               size_t count, freshet_error** error) {
  if (freshet::is_unusable(topology) || counts == nullptr)
    return freshet::report_misuse("topology and counts", error);
  return freshet::report(topology->topology->set_partitions({counts, count}), error);
}

freshet_status freshet_topology_withdraw(freshet_topology* topology, int32_t partition,
                                         freshet_connection* connection, freshet_error** error) {
  const freshet::AbiCall call;
  if (freshet::is_unusable(topology) || connection == nullptr)
    return freshet::report_misuse("topology and connection", error);
  const auto chosen = partition < 0 ? std::nullopt : std::optional(static_cast<uint32_t>(partition));
  return freshet::report(freshet::withdraw_rows(*topology->topology, chosen, *connection->session), error);
}

freshet_status freshet_task_open(freshet_topology* topology, uint32_t partition,
                                 const freshet_options* options, freshet_task** task, freshet_error** error) {
  const freshet::AbiCall call;
  if (task != nullptr) *task = nullptr;
  if (freshet::is_unusable(topology) || task == nullptr)
    return freshet::report_misuse("topology and task", error);
  if (const auto given = freshet::read_sized(options);
      given && (given->flags & FRESHET_OPEN_BACKGROUND_TICK) != 0)
    return freshet::report(freshet::fail(freshet::ErrorCode::kMisuse, "a task ticks only in its steps"),
                           error);
  auto opened = freshet::PartitionTask::open(topology->topology, partition,
                                             std::bind_front(freshet::open_with, options));
  if (!opened) return freshet::report(opened.error(), error);
  *task = new freshet_task(std::move(*opened));
  for (const freshet::TopologyTopic& topic : topology->topology->topics())
    (*task)->reads.push_back(topic.is_read);
  return FRESHET_OK;
}

void freshet_task_close(freshet_task* task) { freshet::close_handle(task); }

freshet_status freshet_task_step(freshet_task* task, uint32_t flags, const freshet_task_record* input,
                                 size_t count, const freshet_task_record** output, size_t* output_count,
                                 freshet_error** error) {
  const freshet::AbiCall call;
  if (freshet::is_unusable(task) || (input == nullptr && count != 0) || output == nullptr ||
      output_count == nullptr)
    return freshet::report_misuse("task, input and output", error);
  const freshet::Status status = freshet::step_task(*task, flags, {input, count});
  *output = task->output.data();
  *output_count = task->output.size();
  return freshet::report(status, error);
}

freshet_status freshet_task_show(freshet_task* task, uint32_t flags, freshet_connection* connection,
                                 freshet_error** error) {
  const freshet::AbiCall call;
  if (freshet::is_unusable(task) || connection == nullptr)
    return freshet::report_misuse("task and connection", error);
  const auto show = [&] { return task->task->show(*connection->session, flags != 0); };
  return freshet::report(freshet::check_task_flags(flags, FRESHET_SHOW_ROWS).and_then(show), error);
}
