#include "kafka/commands.h"

#include <unistd.h>

#include <csignal>
#include <future>

#include "database.h"
#include "kafka/worker.h"
#include "stop_signals.h"

#ifdef FRESHET_WITH_SERVER
#include "server/server.h"
#endif

namespace freshet::cli {
namespace {

// A worker on a thread of its own.
class PipelineService final : public Service {
 public:
  PipelineService(freshet_db* db, const Options& options, std::function<void(const kafka::Report&)> watcher)
      : worker_({options.kafka, db, *options.db, options.memory_limit, std::move(watcher)}) {}
  PipelineService(const PipelineService&) = delete;
  PipelineService& operator=(const PipelineService&) = delete;
  ~PipelineService() override { worker_.stop(); }

  void start() override {
    outcome_ = std::async(std::launch::async, [this] {
      try {
        worker_.run();
      } catch (...) {
        if (!is_drained_) kill(getpid(), SIGTERM);
        throw;
      }
    });
  }
  void drain() override {
    is_drained_ = true;
    worker_.stop();
  }
  void await_drained(std::chrono::steady_clock::time_point deadline) override {
    outcome_.wait_until(deadline);
  }
  void stop() override { outcome_.get(); }

 private:
  kafka::Worker worker_;
  std::atomic<bool> is_drained_ = false;
  std::future<void> outcome_;
};

}  // namespace

void run_kafka(const Options& options) {
  const StopSignals signals;
  raise_descriptor_limit();
  const Database db = open_database(options);
  PipelineService service(db.get(), options, nullptr);
  service.start();
  signals.wait();
  service.drain();
  service.stop();
  kafka::tell("stopped");
}

#ifdef FRESHET_WITH_SERVER
std::unique_ptr<Service> make_pipeline_service(Server& server, const Options& options) {
  // A partition that has gone stays at 0, so that a sum over all workers is right.
  auto watch = [&metrics = server.metrics,
                gauges = std::map<Metric*, int64_t>()](const kafka::Report& report) mutable {
    for (auto& [gauge, value] : gauges) value = 0;
    for (const kafka::Lag& lag : report.lags) {
      const std::string labels =
          "topic=\"" + lag.topic + "\",partition=\"" + std::to_string(lag.partition) + '"';
      gauges[&metrics.series("freshet_kafka_lag", "Offsets between the last commit and the partition's end.",
                             labels)] = lag.end - lag.committed;
    }
    for (const auto& [gauge, value] : gauges) *gauge = value;
    const auto count = [&](const char* name, const char* help, uint64_t value) {
      metrics.series(name, help) = static_cast<int64_t>(value);
    };
    count("freshet_kafka_records_read_total", "Records taken in committed transactions.",
          report.traffic.read);
    count("freshet_kafka_records_written_total", "Records given in committed transactions.",
          report.traffic.written);
    count("freshet_kafka_transactions_total", "Kafka transactions committed.", report.transactions);
    count("freshet_kafka_pauses_total", "Pauses for an outage or after fencing.", report.outages);
  };
  return std::make_unique<PipelineService>(server.db, options, std::move(watch));
}
#endif

}  // namespace freshet::cli
