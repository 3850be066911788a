#include "host_call.h"

#include <memory>
#include <utility>

namespace freshet {

struct WaitingClose {
  void (*close)(void*);
  void* handle;
  WaitingClose* next;
};

namespace {

// A plain pointer, so that no thread has a destructor to run. Handles close in any order.
thread_local WaitingClose* waiting_closes = nullptr;

void move_closes(WaitingClose* from, WaitingClose*& to) {
  while (from != nullptr) {
    WaitingClose* moved = std::exchange(from, from->next);
    moved->next = std::exchange(to, moved);
  }
}

}  // namespace

LentCalls::~LentCalls() { move_closes(closes_, waiting_closes); }

void LentCalls::run(const Executor::Task& task, size_t index) {
  WaitingClose* own = std::exchange(waiting_closes, nullptr);
  task(index);
  if (WaitingClose* closed = std::exchange(waiting_closes, own)) {
    const std::scoped_lock lock(mutex_);
    move_closes(closed, closes_);
  }
}

void AbiCall::postpone(void (*close)(void*), void* handle) {
  waiting_closes = new WaitingClose{close, handle, waiting_closes};
  waiting_in_all_threads.fetch_add(1, std::memory_order_relaxed);
}

void AbiCall::close_waiting() {
  // The call that ends may be one that a callback has made, and that was refused.
  if (HostCall::is_running()) return;
  while (waiting_closes != nullptr) {
    const std::unique_ptr<WaitingClose> first(waiting_closes);
    waiting_closes = first->next;
    waiting_in_all_threads.fetch_sub(1, std::memory_order_relaxed);
    first->close(first->handle);
  }
}

}  // namespace freshet
