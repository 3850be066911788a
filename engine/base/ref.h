#pragma once

#include <atomic>
#include <new>
#include <utility>

#include "base/memory.h"

namespace freshet {

// Shared ownership of an object on the budget, for copy-on-write. Unlike std::shared_ptr, making one
// may fail, and unique() is safe to act on while other threads drop their references.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : box_(other.box_) {
    if (box_ != nullptr) box_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Ref(Ref&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Ref() {
    if (box_ != nullptr) let_go(box_);
  }

  // Null if there is no memory.
  template <class... Arguments>
  static Ref make(Memory& memory, Arguments&&... arguments) {
    Ref ref;
    if (void* block = memory.allocate(sizeof(Box))) {
      ref.box_ = new (block) Box{1, memory, T(std::forward<Arguments>(arguments)...)};
    }
    return ref;
  }

  explicit operator bool() const { return box_ != nullptr; }
  bool operator==(const Ref& other) const = default;
  T& operator*() const { return box_->value; }
  T* operator->() const { return &box_->value; }
  bool unique() const { return box_->owners.load(std::memory_order_acquire) == 1; }

 private:
  struct Box {
    std::atomic<size_t> owners;
    Memory& memory;
    T value;
  };

  [[gnu::noinline]] static void let_go(Box* box) {
    if (box->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    Memory& memory = box->memory;
    box->~Box();
    memory.release(box, sizeof(Box));
  }

  Box* box_ = nullptr;
};

}  // namespace freshet
