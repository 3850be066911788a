// Background work on a thread of the library's own.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <functional>
#include <mutex>

#include "base/result.h"

namespace freshet {

class TickThread {
 public:
  // Does a slice of work, and returns the microseconds to wait before the next. No wait exceeds 100 ms.
  using Tick = std::function<int64_t()>;

  // Fails where no thread can be made, as in WebAssembly.
  static Result<std::unique_ptr<TickThread>> start(Tick tick);

  TickThread(const TickThread&) = delete;
  TickThread& operator=(const TickThread&) = delete;
  // Waits for a running call to return, unless it is that call which destroys this.
  ~TickThread();

 private:
  explicit TickThread(Tick tick) : tick_(std::move(tick)) {}
  void run();

  Tick tick_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
  bool started_ = false;
  // On the thread's stack, for the thread to learn that this object is gone.
  bool* is_destroyed_ = nullptr;
  pthread_t thread_{};
};

}  // namespace freshet
