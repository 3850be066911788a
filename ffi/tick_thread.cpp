#include "tick_thread.h"

#include <algorithm>
#include <chrono>

#include "native_host_threads.h"

namespace freshet {

Result<std::unique_ptr<TickThread>> TickThread::start([[maybe_unused]] Tick tick) {
#ifdef __EMSCRIPTEN__
  return fail(ErrorCode::kUnsupported, "this build has no threads to tick in the background");
#else
  std::unique_ptr<TickThread> ticker(new TickThread(std::move(tick)));
  const auto body = [](void* self) -> void* {
    static_cast<TickThread*>(self)->run();
    return nullptr;
  };
  TRY_ASSIGN(ticker->thread_, start_thread(body, ticker.get()));
  ticker->started_ = true;
  return ticker;
#endif
}

TickThread::~TickThread() {
  if (!started_) return;
  if (pthread_equal(pthread_self(), thread_) != 0) {
    *is_destroyed_ = true;
    pthread_detach(thread_);
    return;
  }
  {
    const std::scoped_lock guard(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  pthread_join(thread_, nullptr);
}

void TickThread::run() {
  constexpr int64_t kLongestWaitMicros = 100'000;
  const Tick tick = std::move(tick_);
  bool is_destroyed = false;
  is_destroyed_ = &is_destroyed;
  while (true) {
    const std::chrono::microseconds wait(std::clamp<int64_t>(tick(), 0, kLongestWaitMicros));
    if (is_destroyed) return;
    std::unique_lock guard(mutex_);
    if (wake_.wait_for(guard, wait, [this] { return stopping_; })) return;
  }
}

}  // namespace freshet
