#include "native_host_threads.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <system_error>
#include <vector>

namespace freshet {
namespace {

class ThreadPool final : public Executor {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() override {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    has_news_.notify_all();
    for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
  }

  Status add_worker() {
    const auto body = [](void* pool) -> void* {
      static_cast<ThreadPool*>(pool)->serve();
      return nullptr;
    };
    TRY_ASSIGN(const pthread_t worker, start_thread(body, this));
    workers_.push_back(worker);
    return {};
  }

  size_t threads() const override { return workers_.size() + 1; }

  void run(size_t count, const Task& task) override {
    if (count == 0) return;
    Job job{task, count};
    Lock lock(mutex_);
    open_jobs_.push_back(&job);
    for (size_t helpers = std::min(count - 1, workers_.size()); helpers != 0; --helpers)
      has_news_.notify_one();
    while (job.started < count) run_next(job, lock);
    job.is_done.wait(lock, [&] { return job.finished == count; });
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Job {
    const Task& task;
    size_t count;
    size_t started = 0;
    size_t finished = 0;
    std::condition_variable is_done;
  };

  void run_next(Job& job, Lock& lock) {
    const size_t index = job.started++;
    if (job.started == job.count) std::erase(open_jobs_, &job);
    lock.unlock();
    job.task(index);
    lock.lock();
    if (++job.finished == job.count) job.is_done.notify_one();
  }

  void serve() {
    for (Lock lock(mutex_);;) {
      has_news_.wait(lock, [this] { return stopping_ || !open_jobs_.empty(); });
      if (stopping_) return;
      run_next(*open_jobs_.front(), lock);
    }
  }

  std::vector<pthread_t> workers_;
  // It guards the rest, and the jobs' counts.
  std::mutex mutex_;
  std::condition_variable has_news_;
  // Those with a task that nobody has started, oldest first.
  std::vector<Job*> open_jobs_;
  bool stopping_ = false;
};

}  // namespace

Result<pthread_t> start_thread([[maybe_unused]] void* (*body)(void*), [[maybe_unused]] void* argument) {
#ifdef __EMSCRIPTEN__
  return fail(ErrorCode::kUnsupported, "this build has no threads");
#else
  // The thread inherits this mask.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  pthread_t thread{};
  const int cause = pthread_create(&thread, nullptr, body, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (cause != 0)
    return fail(ErrorCode::kIo, "cannot start a thread: ", std::generic_category().message(cause));
  return thread;
#endif
}

Result<std::unique_ptr<Executor>> make_thread_pool(size_t threads) {
  auto pool = std::make_unique<ThreadPool>();
  while (pool->threads() < threads) TRY(pool->add_worker());
  return pool;
}

}  // namespace freshet
