#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "base/memory.h"

namespace freshet {

// A growable array on the budget. A call that may allocate returns false, or null, if it could not,
// and has then changed nothing. Capacities are powers of two, which allocators recycle best.
template <class T>
class Buffer {
 public:
  explicit Buffer(Memory& memory) : memory_(&memory) {}
  Buffer(Buffer&& other) noexcept
      : memory_(other.memory_),
        data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() { release(); }

  Memory& memory() const { return *memory_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  [[nodiscard]] bool reserve(size_t count) { return (count <= capacity_ && data_ != nullptr) || grow(count); }

  // New elements are left uninitialised.
  [[nodiscard]] bool resize(size_t count)
    requires std::is_trivially_copyable_v<T>
  {
    if (!reserve(count)) return false;
    size_ = count;
    return true;
  }

  [[nodiscard]] bool resize(size_t count, const T& fill) {
    if (!reserve(count)) return false;
    if (count > size_) std::uninitialized_fill(end(), data_ + count, fill);
    size_ = count;
    return true;
  }

  // Adds `count` uninitialised elements and returns the first.
  [[nodiscard]] T* extend(size_t count) { return resize(size_ + count) ? end() - count : nullptr; }

  [[nodiscard]] bool push(T value) {
    if (size_ == capacity_ && !grow(size_ + 1)) return false;
    push_reserved(std::move(value));
    return true;
  }

  // For steps that must not fail: the room was reserved before.
  void push_reserved(T value) { std::construct_at(data_ + size_++, std::move(value)); }
  void extend_reserved(size_t count) { size_ += count; }

  [[nodiscard]] bool append(std::span<const T> values) {
    if (!reserve(size_ + values.size())) return false;
    std::uninitialized_copy(values.begin(), values.end(), end());
    size_ += values.size();
    return true;
  }

  void truncate(size_t count) {
    std::destroy(data_ + count, end());
    size_ = count;
  }

  void clear() { truncate(0); }

  // Clears, and gives the memory back.
  void release() {
    clear();
    if (data_ != nullptr) memory_->release(data_, capacity_ * kElementBytes);
    data_ = nullptr;
    capacity_ = 0;
  }

 private:
  static constexpr size_t kElementBytes =
      sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer

  [[gnu::noinline]] bool grow(size_t count) {
    if (count > Memory::kUnlimited / 4 / kElementBytes) return false;
    const size_t capacity = std::bit_ceil(std::max<size_t>(count, 4));
    auto* data = static_cast<T*>(memory_->allocate(capacity * kElementBytes));
    if (data == nullptr) return false;
    const size_t size = size_;
    std::uninitialized_move(begin(), end(), data);
    release();
    data_ = data;
    size_ = size;
    capacity_ = capacity;
    return true;
  }

  Memory* memory_;
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace freshet
