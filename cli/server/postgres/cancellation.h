// Lets a second connection stop the statement of a first, given its key.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "server/descriptor.h"
#include "server/postgres/wire/messages.h"

namespace freshet::cli::postgres {

class Cancellation;

// Any thread may use it.
class Cancellations {
 public:
  // A wrong key does nothing, and neither does one for a connection that is idle.
  void request(CancelRequest key);

 private:
  friend class Cancellation;

  std::mutex mutex_;
  std::map<int32_t, Cancellation*> by_process_;
  int32_t last_process_ = 0;
};

// One connection's place among them.
class Cancellation {
 public:
  Cancellation(Cancellations& all, freshet_connection* connection);
  Cancellation(const Cancellation&) = delete;
  Cancellation& operator=(const Cancellation&) = delete;
  ~Cancellation();

  CancelRequest key() const { return key_; }
  // A request raises it.
  const Signal& signal() const { return signal_; }
  bool is_requested() const { return is_requested_.load(std::memory_order_relaxed); }

  // While one exists, a request interrupts the connection. No interruption outlasts it.
  class Scope {
   public:
    explicit Scope(Cancellation& cancellation);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Cancellation& cancellation_;
  };

 private:
  friend class Cancellations;

  Cancellations& all_;
  freshet_connection* connection_;
  CancelRequest key_;
  Signal signal_;
  std::mutex mutex_;  // guards is_busy_
  bool is_busy_ = false;
  std::atomic<bool> is_requested_ = false;
};

}  // namespace freshet::cli::postgres
