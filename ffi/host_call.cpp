#include "host_call.h"

#include <memory>

namespace freshet {
namespace {

struct WaitingClose {
  void (*close)(void*);
  void* handle;
  WaitingClose* next;
};

// A plain pointer, so that no thread has a destructor to run. Handles close in any order.
thread_local WaitingClose* waiting_closes = nullptr;

}  // namespace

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
