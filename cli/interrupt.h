// Ctrl-C.
#pragma once

namespace freshet::cli {

class Interruptible {
 public:
  virtual ~Interruptible() = default;
  // Called from a signal handler.
  virtual void interrupt() const noexcept = 0;
};

// While one exists, Ctrl-C interrupts the target, which may be null, and any wait instead of ending the
// program.
class InterruptScope {
 public:
  explicit InterruptScope(const Interruptible* target);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

// Whether Ctrl-C was pressed since the last call.
bool take_interrupt();
// The same, but it stays to be taken.
bool is_interrupted();

}  // namespace freshet::cli
