// File descriptors.
#pragma once

#include <sys/eventfd.h>
#include <unistd.h>

#include <utility>

#include "failure.h"

namespace freshet::cli {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

// A flag that poll() can wait for. Any thread may use it.
class Signal {
 public:
  Signal() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (descriptor_.get() < 0) throw system_failure("create an event");
  }

  void raise() const { eventfd_write(descriptor_.get(), 1); }
  // The same, as a callback of freshet.h.
  static void raise_at(void* signal) { static_cast<const Signal*>(signal)->raise(); }
  void clear() const {
    eventfd_t count = 0;
    eventfd_read(descriptor_.get(), &count);
  }
  int descriptor() const { return descriptor_.get(); }

 private:
  Descriptor descriptor_;
};

}  // namespace freshet::cli
