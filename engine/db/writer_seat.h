#pragma once

#include <deque>
#include <mutex>

#include "exec/pipeline.h"
#include "host/host.h"

namespace freshet {

// The right to write, which a transaction keeps from its first write to its end. Unlike a mutex it belongs to
// no thread, and waiting for it ends. The database's writing lock guards it.
class WriterSeat {
 public:
  // Without a sleeper, nobody waits.
  explicit WriterSeat(Sleeper* sleeper) : sleeper_(sleeper) {}

  bool is_taken() const { return taken_; }
  void take() { taken_ = true; }
  void leave() { taken_ = false; }
  // Needs no lock.
  bool is_awaited() const { return waiters_.load(std::memory_order_relaxed) != 0; }

  // Waits until it is free, with the lock released meanwhile, or fails with kBusy. One who means to take it
  // also lets those go first who were waiting already.
  Status wait(std::unique_lock<std::mutex>& lock, bool to_take, int64_t most_micros,
              const InterruptFlag& interrupt);

 private:
  Sleeper* sleeper_;
  bool taken_ = false;
  uint64_t last_ticket_ = 0;
  std::deque<uint64_t> waiting_;
  std::atomic<size_t> waiters_ = 0;  // their number
};

}  // namespace freshet
