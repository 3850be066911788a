// Calls to the program's callbacks. The engine holds locks and half-done work meanwhile, so it refuses calls
// back in.
#pragma once

#include <atomic>
#include <mutex>

#include "host/executor.h"

namespace freshet {

inline constexpr const char* kCalledBack = "a callback must not call into Freshet";

// Marks the thread as being in a callback.
class HostCall {
 public:
  HostCall() {
    ++depth;
    in_all_threads.fetch_add(1, std::memory_order_relaxed);
  }
  HostCall(const HostCall&) = delete;
  HostCall& operator=(const HostCall&) = delete;
  ~HostCall() {
    in_all_threads.fetch_sub(1, std::memory_order_relaxed);
    --depth;
  }

  // This is asked for each value that is appended, and a shared library reaches a thread's variable by a
  // call.
  static bool is_running() { return in_all_threads.load(std::memory_order_relaxed) != 0 && depth != 0; }

 private:
  static inline std::atomic<int> in_all_threads = 0;
  static inline thread_local int depth = 0;
};

template <class Callback, class... Arguments>
auto call_host(Callback callback, Arguments... arguments) {
  const HostCall call;
  return callback(arguments...);
}

// Whether a function of the ABI must refuse to work with this handle.
inline bool is_unusable(const void* handle) { return handle == nullptr || HostCall::is_running(); }

// Marks a call of the ABI that may run callbacks. As it ends, it closes the handles that those have closed.
class AbiCall {
 public:
  AbiCall() = default;
  AbiCall(const AbiCall&) = delete;
  AbiCall& operator=(const AbiCall&) = delete;
  ~AbiCall() {
    if (waiting_in_all_threads.load(std::memory_order_relaxed) != 0) [[unlikely]]
      close_waiting();
  }

  // Runs kClose on a handle that is not null: now, or from a callback, once that is safe.
  template <auto kClose, class Handle>
  static void close(Handle* handle) {
    if (handle == nullptr) return;
    if (HostCall::is_running()) {
      postpone([](void* erased) { kClose(static_cast<Handle*>(erased)); }, handle);
      return;
    }
    const AbiCall call;
    kClose(handle);
  }

 private:
  static void postpone(void (*close)(void*), void* handle);
  static void close_waiting();

  static inline std::atomic<int> waiting_in_all_threads = 0;
};

struct WaitingClose;

// Work that other threads do for this one. The handles that their callbacks close become this thread's to
// close, as it is the one that knows when that is safe.
class LentCalls {
 public:
  LentCalls() = default;
  LentCalls(const LentCalls&) = delete;
  LentCalls& operator=(const LentCalls&) = delete;
  ~LentCalls();

  // From any thread.
  void run(const Executor::Task& task, size_t index);

 private:
  std::mutex mutex_;
  WaitingClose* closes_ = nullptr;
};

template <class Handle>
void delete_handle(Handle* handle) {
  delete handle;
}

// What closing is for most handles.
template <class Handle>
void close_handle(Handle* handle) {
  AbiCall::close<delete_handle<Handle>>(handle);
}

}  // namespace freshet
