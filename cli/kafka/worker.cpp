#include "kafka/worker.h"

#include <thread>

#include "database.h"
#include "kafka/lag_table.h"

namespace freshet::cli::kafka {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstBackoff{100};
constexpr milliseconds kLongestBackoff{5000};
constexpr milliseconds kLongestWait{100};
constexpr milliseconds kReportInterval{1000};

// A round takes no further task after this, so that its transaction does not time out.
constexpr milliseconds kLongestRound{2000};

// What clients do to the worker's own database must not hold up the pipeline. False if the write has failed.
template <class Write>
bool try_to_write(const Write& write) {
  try {
    write();
    return true;
  } catch (const Failure& failure) {
    if (failure.status != FRESHET_BUSY)
      tell_seldom("show", std::string("notice: the tables of this worker are behind: ") + failure.what());
    return false;
  }
}

}  // namespace

Worker::Worker(Setup setup)
    : setup_(std::move(setup)),
      properties_(user_properties(setup_.settings)),
      pipeline_(setup_.settings, setup_.directory / "kafka"),
      connection_(cli::connect(setup_.db)),
      cluster_(pipeline_.group(), properties_) {
  execute(connection_.get(), "SET busy_timeout = 20");
  call(freshet_topology_withdraw, pipeline_.topology(), -1, connection_.get());
  store_lags(connection_.get(), {});
}

void Worker::run() {
  while (!stop_) {
    try {
      connect();
      run_round();
    } catch (const Outage& outage) {
      pause(outage);
    } catch (const Failure&) {
      if (producer_) producer_->abort();
      pipeline_.tell_notices();
      throw;
    }
  }
  show(FRESHET_SHOW_ROWS);
  next_report_ = {};
  report();
  for (auto& [partition, task] : tasks_) task.park();
  membership_.reset();
}

void Worker::connect() {
  if (producer_) return;
  if (!membership_) pipeline_.prepare(cluster_);
  std::vector<std::string> topics;
  for (const Pipeline::Topic& topic : pipeline_.topics()) topics.push_back(topic.name);
  producer_.emplace(pipeline_.transactional_id(), topics, properties_, stop_);
  if (!membership_) membership_.emplace(pipeline_.group(), pipeline_.topics_read(), properties_);
}

// Whether the last commit counts is not known here. Each task finds that out as it would after a rebalance.
void Worker::pause(const Outage& outage) {
  cluster_.poll();
  if (!membership_) check_login();
  if (producer_) producer_->abort();
  producer_.reset();
  for (auto& [partition, task] : tasks_) task.doubt();
  next_round_ = {};
  if (stop_) return;
  ++report_.outages;
  backoff_ = std::clamp(2 * backoff_, kFirstBackoff, kLongestBackoff);
  tell(std::string("paused: ") + outage.what() + "; trying again in " + std::to_string(backoff_.count()) +
       " ms");
  for (const Time end = Time::clock::now() + backoff_; !stop_ && Time::clock::now() < end;) {
    membership_ ? membership_->poll(kLongestWait) : std::this_thread::sleep_for(kLongestWait);
    report();
  }
}

void Worker::run_round() {
  membership_->poll(std::clamp(std::chrono::ceil<milliseconds>(next_round_ - Time::clock::now()),
                               milliseconds(0), kLongestWait));
  cluster_.poll();
  report();
  const Membership::Term* term = membership_->term();
  if (term == nullptr) next_round_ = Time::clock::now() + kLongestWait;
  if (term == nullptr || (term->number == term_number_ && Time::clock::now() < next_round_)) return;
  next_round_ = Time::clock::now() + setup_.settings.commit_interval;
  if (term->number != term_number_) take_partitions(*term);
  for (auto& [partition, task] : tasks_) {
    if (!task.is_running() && !stop_) task.recover();
  }
  commit_steps(*term);
  show(setup_.watcher ? FRESHET_SHOW_ROWS : 0);
  pipeline_.tell_notices();
  for (const auto& [partition, task] : tasks_) {
    if (!task.is_running()) next_round_ = std::min(next_round_, Time::clock::now() + kLongestWait);
    if (task.is_busy()) next_round_ = Time::clock::now();
  }
}

void Worker::take_partitions(const Membership::Term& term) {
  pipeline_.check_unchanged(cluster_);
  const std::string& reset =
      properties_.contains("auto.offset.reset") ? properties_["auto.offset.reset"] : "";
  const Task::Surroundings around{pipeline_, cluster_, setup_.memory_limit,
                                  reset == "latest" || reset == "largest" || reset == "end"};
  std::string names;
  for (int32_t partition = 0; std::cmp_less(partition, pipeline_.task_count()); ++partition) {
    if (term.partitions.contains(partition)) {
      tasks_.try_emplace(partition, around, partition).first->second.doubt();
      names += " " + std::to_string(partition);
      continue;
    }
    if (tasks_.erase(partition) != 0) withdrawn_.insert(partition);
    std::error_code ignored;
    std::filesystem::remove_all(pipeline_.folder_of(partition), ignored);
  }
  term_number_ = term.number;
  tell("group " + pipeline_.group() + " assigns " + (names.empty() ? "no partitions" : "partitions" + names));
}

void Worker::commit_steps(const Membership::Term& term) {
  const PartitionList offsets(rd_kafka_topic_partition_list_new(0));
  Traffic traffic = report_.traffic;
  std::vector<Task*> stepped;
  const Time end = Time::clock::now() + kLongestRound;
  auto next = tasks_.upper_bound(last_stepped_);
  for (size_t left = tasks_.size(); left != 0 && Time::clock::now() < end; --left, ++next) {
    if (next == tasks_.end()) next = tasks_.begin();
    last_stepped_ = next->first;
    if (next->second.is_running())
      stepped.emplace_back(&next->second)->step(*producer_, offsets.get(), traffic);
  }
  if (offsets->cnt == 0) return;
  producer_->commit(offsets.get(), term.proof.get());
  report_.traffic = traffic;
  ++report_.transactions;
  for (Task* task : stepped) task->after_commit();
  if (std::exchange(backoff_, {}) != milliseconds(0)) tell("committing again");
}

// A task that is running has just what is committed.
void Worker::show(uint32_t flags) {
  try_to_write([&] {
    for (; !withdrawn_.empty(); withdrawn_.erase(withdrawn_.begin()))
      call(freshet_topology_withdraw, pipeline_.topology(), *withdrawn_.begin(), connection_.get());
    for (const auto& [partition, task] : tasks_) {
      if (task.is_running()) task.show(flags, connection_.get());
    }
  });
}

void Worker::report() {
  if (Time::clock::now() < next_report_) return;
  next_report_ = Time::clock::now() + kReportInterval;
  std::vector<Lag> lags;
  for (const auto& [partition, task] : tasks_) task.list_lag(lags);
  if (lags != report_.lags && try_to_write([&] { store_lags(connection_.get(), lags); }))
    report_.lags = std::move(lags);
  if (setup_.watcher) setup_.watcher(report_);
}

}  // namespace freshet::cli::kafka
