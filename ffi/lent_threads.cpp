#include "lent_threads.h"

#include "handles.h"
#include "native_host_threads.h"

namespace freshet {
namespace {

class CallbackExecutor final : public Executor {
 public:
  CallbackExecutor(const freshet_executor& callbacks, size_t threads)
      : callbacks_(callbacks), threads_(threads) {}

  size_t threads() const override { return threads_; }

  void run(size_t count, const Task& task) override {
    const Task* state = &task;
    const auto call = [](void* erased, size_t index) { (**static_cast<const Task**>(erased))(index); };
    call_host(callbacks_.run, callbacks_.context, count, +call, static_cast<void*>(&state));
  }

 private:
  freshet_executor callbacks_;
  size_t threads_;
};

// Tasks may run callbacks, such as the allocator's.
class ExecutorForCallbacks final : public Executor {
 public:
  explicit ExecutorForCallbacks(std::unique_ptr<Executor> inner) : inner_(std::move(inner)) {}

  size_t threads() const override { return inner_->threads(); }

  void run(size_t count, const Task& task) override {
    LentCalls calls;
    inner_->run(count, [&](size_t index) { calls.run(task, index); });
  }

 private:
  std::unique_ptr<Executor> inner_;
};

Result<std::unique_ptr<Executor>> callback_executor(const freshet_executor* given, size_t threads) {
  TRY_ASSIGN(const freshet_executor callbacks, read_sized(given));
  if (callbacks.run == nullptr) return fail(ErrorCode::kMisuse, "an executor needs its callback");
  if (threads < 2) return fail(ErrorCode::kMisuse, "an executor needs `threads` to be at least 2");
  return std::make_unique<CallbackExecutor>(callbacks, threads);
}

}  // namespace

Result<std::unique_ptr<Executor>> lent_threads(const freshet_options& options) {
  if (options.threads < 2 && options.executor == nullptr) return nullptr;
  if (!kHasThreads) return fail(ErrorCode::kUnsupported, "this build has no threads");
  if (options.threads > FRESHET_MOST_THREADS)
    return fail(ErrorCode::kMisuse, "there may be at most ", FRESHET_MOST_THREADS, " threads");
  const auto threads = static_cast<size_t>(options.threads);
  TRY_ASSIGN(std::unique_ptr<Executor> executor, options.executor != nullptr
                                                     ? callback_executor(options.executor, threads)
                                                     : make_thread_pool(threads));
  return std::make_unique<ExecutorForCallbacks>(std::move(executor));
}

}  // namespace freshet
